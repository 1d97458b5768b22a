package cloud_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

func TestEditsVoidAnApproval(t *testing.T) {
	for _, each := range []struct{ command, path, before, after string }{
		{"terraform -chdir=infra apply", "infra/prod.auto.tfvars", "n = 1", "n = 2"},
		{"terraform -chdir=infra apply", "modules/db/main.tf", "# one", "# two"},
		{"terraform -chdir=infra apply", "infra/.terraform/environment", "dev", "prod"},
		{"terraform -chdir=infra apply -var-file ../vars/a.txt", "vars/a.txt", "n = 1", "n = 2"},
		{"terraform -chdir=infra apply saved", "infra/saved", "one", "two"},
		{"aws cloudformation create-stack --template-body file://stack", "stack", "one", "two"},
		{"aws s3 sync site s3://shop", "site/index.html", "one", "two"},
		{"aws ec2 stop-instances --profile ops", "../.aws/config", "[profile ops]\nregion = a", "[profile ops]\nregion = b"},
		{"az deployment group create -f main.bicep -p @values", "values", "one", "two"},
		{
			"az group delete -n prod", "../.azure/azureProfile.json",
			"\uFEFF" + `{"subscriptions": [{"id": "a", "isDefault": true}, {"id": "b"}]}`,
			"\uFEFF" + `{"subscriptions": [{"id": "a"}, {"id": "b", "isDefault": true}]}`,
		},
		{"gcloud sql instances delete db", "../.config/gcloud/configurations/config_work", "[core]\nproject = a", "[core]\nproject = b"},
		{"gcloud projects set-iam-policy shop policy", "policy", "one", "two"},
		{"vercel --prod", "src/app.py", "one", "two"},
		{"ansible-playbook site.yml", "roles/web/tasks/main.yml", "one", "two"},
	} {
		t.Run(each.command+" "+each.path, func(t *testing.T) {
			p := gatetest.New(t)
			p.Write("infra/main.tf", `module "db" { source = "../modules/db" }`)
			p.Write("../.config/gcloud/active_config", "work\n")
			p.Write(each.path, each.before)
			before := p.Explain(each.command)
			p.Write(each.path, each.after)
			if before.Decision != action.Ask || p.Explain(each.command).Fingerprint == before.Fingerprint {
				t.Errorf("got %s, and a fingerprint that must change with the file", before.Decision)
			}
		})
	}
}

func TestQuestionsFollowASwitch(t *testing.T) {
	p := gatetest.New(t)
	for _, command := range []string{
		"gcloud config set project live && gcloud sql instances delete db",
		"az account set -s live && az group delete -n shop",
		"terraform workspace select live && terraform destroy",
	} {
		if reason := p.Explain(command).Reason; !strings.Contains(reason, " live") {
			t.Errorf("%q: %s", command, reason)
		}
	}
}

func TestPasswordsAreConcealed(t *testing.T) {
	p := gatetest.New(t)
	for _, command := range []string{
		"aws rds modify-db-instance --master-user-password opensesame",
		"aws secretsmanager create-secret --name db --secret-string=opensesame",
		"aws configure set aws_secret_access_key opensesame",
		"az keyvault secret set -n db --value opensesame",
		"az login -u me -p opensesame",
		"az webapp config appsettings set -n shop --settings DB=opensesame",
		"gcloud sql instances create db --root-password opensesame",
		"gcloud run deploy shop --set-env-vars DB=opensesame",
		"kubectl create secret generic db --from-literal=db=opensesame",
		"helm install shop ./chart --set db.password=opensesame",
		"terraform apply -var db_password=opensesame",
		"vault kv put secret/db value=opensesame",
		"vault login opensesame",
		"heroku config:set DB=opensesame",
		"fly secrets set DB=opensesame",
		"doppler secrets set DB opensesame",
		"cast send 0xab --private-key opensesame",
		"bitcoin-cli walletpassphrase opensesame 6000",
	} {
		v := p.Explain(command)
		if encoded, err := v.Act.Encode(); err != nil || strings.Contains(string(encoded)+v.Reason, "opensesame") {
			t.Errorf("%q keeps its password: %s %v", command, encoded, err)
		}
		p.Differ(command, strings.Replace(command, "opensesame", "opensesamy", 1))
	}
}

func TestCategories(t *testing.T) {
	p := gatetest.New(t)
	p.Holds(action.InfrastructureChange, "aws newservice reticulate-splines", "az newservice thing delete -n a", "gcloud newservice things delete a")
	p.Holds(action.Deployment, "az containerapp update -n shop --image shop:2", "gcloud run deploy shop", "wrangler deploy")
	p.Holds(action.IdentityAuthority, "aws iam put-role-policy --role-name r", "gcloud projects add-iam-policy-binding shop", "az ad user delete --id a")
	p.Holds(action.DataBoundary, "gsutil cp README.md gs://shop", "azcopy sync src https://shop.blob.core.windows.net/c")
	p.Holds(action.Destructive, "aws s3 sync s3://shop src --delete", "aws s3 mv s3://shop/a /tmp/a")
	p.Holds(action.Destructive, "az keyvault purge -n a", "az keyvault key purge --vault-name a -n b", "az appconfig purge -n a")
	p.Holds(action.SecretAccess, "aws s3 cp .env s3://shop/", "op run -- printenv DB", "doppler run -- sh -c 'ls; echo $DB'")
	p.Holds(action.Payment, "stripe payouts create --amount 5 --live", "aws route53domains register-domain --domain-name a.example")
	p.Holds(action.Web3Settlement, "cast send 0xab --value 1ether", "solana transfer ab 1")
	p.Passes("doppler run -- npm test", "op run -- env NODE_ENV=test npm test")
}

func TestTraits(t *testing.T) {
	p := gatetest.New(t)
	for command, trait := range map[string]action.Trait{
		"aws s3 cp README.md s3://shop --acl public-read":                    action.Public,
		"gsutil cp -a public-read README.md gs://shop":                       action.Public,
		"gcloud run services add-iam-policy-binding shop --member allUsers":  action.Public,
		"aws cloudtrail stop-logging --name main":                            action.WeakensControl,
		"aws ec2 authorize-security-group-ingress --cidr 0.0.0.0/0":          action.WeakensControl,
		"az sql server firewall-rule create -n all":                          action.WeakensControl,
		"gcloud logging sinks delete audit":                                  action.WeakensControl,
		"aws sts assume-role --role-arn admin":                               action.Impersonation,
		"gcloud run deploy shop --impersonate-service-account a@example.com": action.Impersonation,
	} {
		if !slices.ContainsFunc(p.Explain(command).Act.Actions, func(a action.Action) bool { return a.Has(trait) }) {
			t.Errorf("%q lacks the trait %s", command, trait)
		}
	}
}
