package kube

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// builtin lists Kubernetes' own kinds, one to a line: the API group, the plural, then the other spellings.
// Kinds that an operator adds are left as given, since their short names differ from cluster to cluster.
const builtin = `
 core configmaps configmap cm
 core endpoints ep
 core events event ev
 core limitranges limitrange limits
 core namespaces namespace ns
 core nodes node no
 core persistentvolumeclaims persistentvolumeclaim pvc
 core persistentvolumes persistentvolume pv
 core pods pod po
 core replicationcontrollers replicationcontroller rc
 core resourcequotas resourcequota quota
 core secrets secret
 core serviceaccounts serviceaccount sa
 core services service svc
 admissionregistration.k8s.io mutatingwebhookconfigurations mutatingwebhookconfiguration
 admissionregistration.k8s.io validatingadmissionpolicies validatingadmissionpolicy
 admissionregistration.k8s.io validatingadmissionpolicybindings validatingadmissionpolicybinding
 admissionregistration.k8s.io validatingwebhookconfigurations validatingwebhookconfiguration
 apiextensions.k8s.io customresourcedefinitions customresourcedefinition crd crds
 apps daemonsets daemonset ds
 apps deployments deployment deploy
 apps replicasets replicaset rs
 apps statefulsets statefulset sts
 autoscaling horizontalpodautoscalers horizontalpodautoscaler hpa
 batch cronjobs cronjob cj
 batch jobs job
 certificates.k8s.io certificatesigningrequests certificatesigningrequest csr
 networking.k8s.io ingresses ingress ing
 networking.k8s.io networkpolicies networkpolicy netpol
 policy poddisruptionbudgets poddisruptionbudget pdb
 rbac.authorization.k8s.io clusterrolebindings clusterrolebinding
 rbac.authorization.k8s.io clusterroles clusterrole
 rbac.authorization.k8s.io rolebindings rolebinding
 rbac.authorization.k8s.io roles role
 scheduling.k8s.io priorityclasses priorityclass pc
 storage.k8s.io storageclasses storageclass sc
`

// plural returns the one name of a kind, given as "deploy", "Deployment" or "deployments.v1.apps".
func plural(kind string) string {
	name, group, qualified := strings.Cut(strings.ToLower(kind), ".")
	group = strings.TrimPrefix(group, "v1.")
	for line := range strings.Lines(builtin) {
		if !strings.Contains(line, name) {
			continue
		}
		fields := strings.Fields(line)
		if len(fields) > 1 && slices.Contains(fields[1:], name) && (!qualified || group == fields[0] || group == "" && fields[0] == "core") {
			return fields[1]
		}
	}
	return kind
}

func grantsAccess(kind string) bool {
	switch kind {
	case "roles", "rolebindings", "clusterroles", "clusterrolebindings", "serviceaccounts", "certificatesigningrequests":
		return true
	}
	return false
}

// guards reports whether objects of the kind keep others in check, so that losing one weakens the cluster.
func guards(kind string) bool {
	return kind == "networkpolicies" || strings.HasPrefix(kind, "validating") || strings.HasPrefix(kind, "mutatingwebhook")
}

func clusterWide(kind string) bool {
	switch kind {
	case "namespaces", "nodes", "persistentvolumes", "customresourcedefinitions", "clusterroles", "clusterrolebindings",
		"certificatesigningrequests", "priorityclasses", "storageclasses":
		return true
	}
	return guards(kind) && kind != "networkpolicies"
}

// maxKinds keeps the product of kinds and names linear.
const maxKinds = 16

// objects respells operands as "kind/name", or as "kind" where none is named. The rest, such as
// the labels to set, follow unchanged. Operands that kubectl would refuse stay as they are.
func objects(operands []string) (named, rest []string) {
	end := slices.IndexFunc(operands, func(operand string) bool {
		return strings.Contains(operand, "=") || strings.HasSuffix(operand, "-") || strings.Contains(operand, ":NoS") || strings.Contains(operand, ":NoE")
	})
	if end < 0 {
		end = len(operands)
	}
	given, rest := operands[:end], operands[end:]
	slashed := 0
	for slashed < len(given) && strings.Contains(given[slashed], "/") {
		slashed++
	}
	switch {
	case len(given) == 0 || !word.Known(given[0]) && slashed == 0:
		return given, rest
	case slashed > 0:
		rest = operands[slashed:]
		for _, operand := range given[:slashed] {
			kind, name, _ := strings.Cut(operand, "/")
			named = append(named, plural(kind)+"/"+name)
		}
	case strings.Contains(strings.Join(given, ""), "/") || strings.Count(given[0], ",") > maxKinds:
		return given, rest
	case len(given) == 1:
		kinds := strings.Split(given[0], ",")
		for i, kind := range kinds {
			kinds[i] = plural(kind)
		}
		named = []string{strings.Join(kinds, ",")}
	default:
		for kind := range strings.SplitSeq(given[0], ",") {
			for _, name := range given[1:] {
				named = append(named, plural(kind)+"/"+name)
			}
		}
	}
	return named, rest
}

// kindsOf returns the kinds among what [objects] named.
func kindsOf(named []string) []string {
	var kinds []string
	for _, object := range named {
		list, _, _ := strings.Cut(object, "/")
		for kind := range strings.SplitSeq(list, ",") {
			kinds = append(kinds, plural(kind))
		}
	}
	return kinds
}
