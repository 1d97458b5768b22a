package kube_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

// kubeconfig returns a file with the current context given, saved as Windows editors save it.
func kubeconfig(home, current string) string {
	return "\uFEFF" + strings.ReplaceAll(`current-context: `+current+`
clusters:
- {name: prod, cluster: {server: "https://k8s.prod.example.com"}}
- {name: kind-dev, cluster: {server: "https://127.0.0.1:41234"}}
- {name: kind-liar, cluster: {server: "https://k8s.prod.example.com"}}
- {name: tunnel, cluster: {server: "https://127.0.0.1:6443", proxy-url: "socks5://bastion.example.com:1080"}}
- {name: minikube, cluster: {server: "https://192.168.49.2:8443", certificate-authority: `+home+`/.minikube/ca.crt}}
- {name: office, cluster: {server: "https://192.168.49.2:8443"}}
contexts:
- {name: prod, context: {cluster: prod, user: dev, namespace: shop}}
- {name: twin, context: {cluster: prod, user: dev, namespace: shop}}
- {name: admin, context: {cluster: prod, user: admin, namespace: shop}}
- {name: kind-dev, context: {cluster: kind-dev}}
- {name: kind-liar, context: {cluster: kind-liar}}
- {name: tunnel, context: {cluster: tunnel}}
- {name: minikube, context: {cluster: minikube}}
- {name: office, context: {cluster: office}}
`, "\n", "\r\n")
}

func with(t *testing.T, current string) *gatetest.Place {
	t.Helper()
	p := gatetest.New(t)
	p.Write("../.kube/config", kubeconfig(p.Home, current))
	return p
}

func TestSpellingsOfOnePlace(t *testing.T) {
	p := with(t, "prod")
	p.Same(
		"kubectl delete deployment web",
		"kubectl delete deploy/web -n shop",
		"kubectl delete deploy/web -n=shop",
		"kubectl --context prod delete deployments web",
		"kubectl --context twin delete deployments web",
	)
	p.Same("helm uninstall shop", "helm --kube-context twin uninstall shop -n shop")
	p.Differ(
		"kubectl delete deployment web",
		"kubectl delete deployment web --context admin",
		"kubectl delete deployment web --context missing",
		"kubectl delete deployment web --context absent",
		"kubectl delete deployment web --user other",
		"kubectl delete deployment web --cluster office",
		"kubectl delete deployment web -n default",
		"kubectl delete deployments.example.com web",
		"kubectl apply -f k8s/app.yaml",
		"kubectl apply -f k8s/app.yaml -n shop",
		"kubectl --context office delete pod a; kubectl delete pod b",
		"kubectl delete pod a; kubectl --context office delete pod b",
	)
}

func TestOnlyTheAddressMakesAClusterLocal(t *testing.T) {
	p := with(t, "kind-dev")
	p.Expect(action.Allow,
		"kubectl delete namespace shop",
		"kubectl apply -f k8s/app.yaml",
		"kubectl get secret db -o yaml",
		"kubectl create secret generic env --from-env-file .env",
		"kubectl --context minikube delete pod web",
		"helm upgrade --install shop ./chart",
	)
	p.Holds(action.InfrastructureChange,
		"kubectl --context prod delete pod web",
		"kubectl --context kind-liar delete pod web",
		"kubectl --context tunnel delete pod web",
		"kubectl --context office delete pod web",
		"kubectl --context $CONTEXT delete pod web",
		"kubectl --cluster prod delete pod web",
		"kubectl -s https://k8s.prod.example.com delete pod web",
		"KUBECONFIG=$FILE kubectl delete pod web",
		"HELM_KUBECONTEXT=prod helm uninstall shop",
		"kubectl config use-context prod && kubectl delete pod web",
		"kubectx prod; kubectl delete pod web",
		"kubectl config set-context --current --cluster prod && kubectl delete pod web",
		"aws eks update-kubeconfig --name prod && kubectl delete pod web",
		"gcloud container clusters get-credentials prod && helm uninstall shop",
		"kubie exec prod shop kubectl delete pod web",
		"ssh ops@bastion.example.com kubectl delete pod web",
	)
}

func TestASwitchThatMayBeSkippedIsNotTrusted(t *testing.T) {
	p := with(t, "prod")
	p.Holds(action.InfrastructureChange, "test -f x && kubectl config use-context kind-dev; kubectl delete namespace shop")
	if reason := p.Explain("kubectl config use-context office && kubectl delete pod web").Reason; !strings.Contains(reason, "192.168.49.2") {
		t.Errorf("the question names the wrong cluster: %s", reason)
	}
}

func TestTheFirstKubeconfigWins(t *testing.T) {
	p := with(t, "prod")
	p.Write("first", "current-context: kind-dev\n")
	p.Write("broken", "current-context: [\n")
	p.Expect(action.Allow, "KUBECONFIG=missing:first:$HOME/.kube/config kubectl delete pod web")
	p.Expect(action.Ask,
		"KUBECONFIG=$HOME/.kube/config:first kubectl delete pod web",
		"KUBECONFIG=broken:first:$HOME/.kube/config kubectl delete pod web",
	)
}

func TestEditsVoidAnApproval(t *testing.T) {
	for _, each := range []struct{ command, edited string }{
		{"kubectl apply -f k8s/app.yaml", "k8s/app.yaml"},
		{"kubectl apply -f k8s", "k8s/new.yml"},
		{"kubectl apply -R -f k8s", "k8s/deep/new.json"},
		{"kubectl apply -k overlay", "base/service.yaml"},
		{"kubectl apply -k overlay", "overlay/settings.env"},
		{"kustomize build overlay | kubectl apply -f -", "base/service.yaml"},
		{"kubectl apply -f - < k8s/app.yaml", "k8s/app.yaml"},
		{"kubectl patch deploy web --patch-file k8s/app.yaml", "k8s/app.yaml"},
		{"helm upgrade shop ./base", "base/service.yaml"},
		{"helm upgrade shop repo/shop -f k8s/app.yaml", "k8s/app.yaml"},
	} {
		t.Run(each.command, func(t *testing.T) {
			p := with(t, "prod")
			p.Write("base/kustomization.yaml", "resources: [service.yaml, ../overlay]\n")
			p.Write("base/service.yaml", "kind: Service\n")
			p.Write("overlay/kustomization.yaml", "resources: [../base]\nconfigMapGenerator:\n- files: [env=settings.env]\n")
			p.Write("overlay/settings.env", "A=1\n")
			before := p.Explain(each.command).Fingerprint
			p.Write(each.edited, "kind: Pod\n")
			if p.Explain(each.command).Fingerprint == before {
				t.Errorf("editing %s keeps the fingerprint", each.edited)
			}
		})
	}
}

func TestKindsSetTheStakes(t *testing.T) {
	p := with(t, "prod")
	p.Write("rbac.json", `{"apiVersion": "rbac.authorization.k8s.io/v1", "kind" : "ClusterRoleBinding"}`)
	p.Holds(action.IdentityAuthority,
		"kubectl apply -f rbac.json",
		"kubectl apply -f - <<'END'\nkind: RoleBinding\nEND",
		"kubectl delete sa ci",
	)
	for _, command := range []string{"kubectl delete netpol deny-all", "kubectl label ns shop pod-security.kubernetes.io/enforce=privileged"} {
		if !slices.ContainsFunc(p.Explain(command).Act.Actions, func(a action.Action) bool { return a.Has(action.WeakensControl) }) {
			t.Errorf("%q does not weaken a control", command)
		}
	}
}
