package pattern

import (
	"slices"
	"strings"
	"unicode"

	"github.com/caveat-gate/caveat/action"
)

// No pack knows every operation of every service, so an action that is consequential anyway is also
// read by its words. Each line is one way to show a pattern. Its groups, separated by "&", must each
// have a phrase among the words, and a phrase joins its words with "-".
const (
	opening = `public publicly publicread allpublic dev-url allusers allauthenticatedusers anonymous anyone unauthenticated everyone $web &
		add create set put update enable allow grant make share upload cp copy sync deploy publish edit patch post bind push ch modify
	publish preauth-request presign presigned signed-url share-link shared-link sharing-link create-shared-link createlink
	upload & pypi twine release hackage
	release & create upload
	vercel netlify surge pages hosting & deploy
	push & docker-io quay-io public-ecr-aws`

	loosening = `delete remove rm del destroy uninstall disable disabled deactivate stop suspend detach disassociate unset off no skip bypass false
		pause purge revoke replicas-0 & firewall firewalls waf audit auditing auditlog mfa 2fa two-factor sso encryption protection protected protect
		ruleset rulesets scanning scanner defender guardduty sentinel armor falco kyverno gatekeeper opa tetragon trivy wazuh crowdstrike admission
		networkpolicy peerauthentication clusterpolicy constraint constrainttemplate podsecuritypolicy signature signatures signing gpgcheck
		logging flow-logs alert alerts alarm alarms security-policy security-group lock backups versioning binauthz tls ssl rbac dependabot
		security softwareupdate psp secure-boot cloudtrail securityhub security-center waf-policy
	delete write & var-log
	retention max-session-duration max-lease-ttl default-lease-ttl max-ttl token-lifetime session-lifetime assume-role-policy trust-policy &
		update put set tune modify patch delete write edit
	0-0-0-0-0 allow-all allow-any nopasswd sudoers passwd-d passwd-delete http-tokens-optional`

	revealing = `id-rsa id-ed25519 private-key credentials kubeconfig keystore`

	elevating = `impersonate impersonation assume-role elevateaccess elevate become-user breakglass break-glass
	profile-admin profile-root profile-administrator profile-owner account-admin account-owner user-admin user-root context-admin
	cluster-admin admin-conf administratoraccess as-admin as-root
	token kubeconfig & kubectl oc helm
	admin root administrator & gh glab ssh aws-vault assume
	gh-token github-token vault-token aws-access-key-id google-application-credentials`

	forwarding = `webhook webhooks hooks drain drains log-drain notification-endpoint push-endpoint event-subscription api-destination ntfy &
		add create set put post subscribe update register send publish upload forward
	apprise telegram-send pushover gotify
	sns pubsub eventgrid & publish subscribe`
)

// wordsOf returns the words of a consequential action and of the calls that lead to it, in lower
// case. Each text gives one string such as "-max-session-duration-", and so does each call.
func wordsOf(act *action.Act, a *action.Action) []string {
	if inward(a.Category) || !notLowered(act, a) || a.System == "git" {
		return nil
	}
	words := []string{joined(a.Operation), joined(a.Target)}
	if a.System == "filesystem" { // of the names of files, only the system's own say anything
		if !strings.HasPrefix(a.Target, "/etc/") && !strings.HasPrefix(a.Target, "/var/log/") {
			return nil
		}
		return words
	}
	anyCall(&act.Flow, func(step *action.Step) bool {
		if anyCall(step, func(inner *action.Step) bool { return program(inner) == a.Executable }) {
			// Text with spaces is prose or code.
			texts := slices.DeleteFunc(slices.Concat(step.Env, step.Args), func(text string) bool { return strings.Contains(text, " ") })
			words = append(words, joined(strings.Join(texts, " ")))
		}
		return false
	})
	return words
}

func joined(text string) string {
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return "-" + strings.Join(parts, "-") + "-"
}

// worded reports whether the words fit a line of the wording. A line goes on after a second tab.
func worded(wording string, words []string) bool {
	if len(words) == 0 {
		return false
	}
	for line := range strings.Lines(strings.ReplaceAll(wording, "\n\t\t", " ")) {
		if !slices.ContainsFunc(strings.Split(line, "&"), func(group string) bool { return !anyPhrase(group, words) }) {
			return true
		}
	}
	return false
}

func anyPhrase(group string, words []string) bool {
	for phrase := range strings.FieldsSeq(group) {
		for _, text := range words {
			if strings.Contains(text, phrase) && strings.Contains(text, "-"+phrase+"-") {
				return true
			}
		}
	}
	return false
}
