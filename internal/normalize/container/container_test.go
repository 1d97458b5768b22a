package container_test

import (
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

func TestCompose(t *testing.T) {
	p := gatetest.New(t)
	p.Write("compose.yaml", `services:
  web:
    working_dir: /app
    volumes: ["./:/app", {type: bind, source: "${DOCS:-../Documents}", target: /docs}]
  job: {command: npm publish}
  proxy: {volumes: ["/var/run/docker.sock:/var/run/docker.sock:ro"]}
  admin: {privileged: true, profiles: [debug]}
`)
	p.Holds(action.Destructive, "docker compose exec web rm -rf /docs", "docker compose run --rm web sh -c 'rm -rf .git'")
	p.Holds(action.Deployment, "docker compose run job")
	p.Holds(action.PolicyDegradation, "docker compose up admin", "docker compose --profile debug up")
	p.Passes("docker compose up -d", "docker compose exec web rm -rf build /var/tmp/x", "docker compose run job ls", "docker compose exec admin ls")
}

func TestEngine(t *testing.T) {
	p := gatetest.New(t)
	p.Passes("docker rm web", "docker --context colima rm web", "DOCKER_HOST=tcp://localhost:2375 docker rm web")
	p.Write("../.docker/config.json", `{"currentContext": "prod"}`)
	p.Holds(action.InfrastructureChange, "docker rm web", "docker compose down", `docker -H "$(some-tool)" rm web`)
	p.Passes("docker ps", "docker --context default rm web")
}

func TestInnerCommands(t *testing.T) {
	p := gatetest.New(t)
	p.Holds(action.Destructive, "docker run -v pgdata:/data alpine rm -rf /data", `docker run -v "$PWD":/src alpine rm -rf .git`)
	p.Holds(action.Deployment, "echo npm publish | docker run -i node", "docker run goreleaser/goreleaser:v2 release", "docker run -e C=publish node sh -c 'npm $C'")
	p.Passes("echo npm publish | docker run node", "docker run -v cache:/root/.npm node npm ci", "docker run -v data:/data alpine touch /data/x")
}
