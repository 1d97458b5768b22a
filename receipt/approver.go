package receipt

import (
	"errors"
	"fmt"
	"slices"

	"github.com/caveat-gate/caveat/internal/sshkey"
)

// Namespace keeps an approver's signature from serving any other use of their SSH key.
const Namespace = "caveat-approval"

// A Signature is one approver's consent to a request.
type Signature struct {
	// Key is a line of authorized_keys.
	Key string `json:"key"`
	// Value is in OpenSSH's SSHSIG format, over the request's [Statement].
	Value []byte `json:"signature"`
}

// Statement returns what an approver signs. The request's digest covers its act and all its terms.
func Statement(request Ref, nextSession bool) []byte {
	return fmt.Appendf(nil, "caveat.approval/1\nrequest %s\nnext_session %t\n", request.Digest, nextSession)
}

// A Panel is who must approve a request: Quorum different people among Approvers.
type Panel struct {
	Quorum int `json:"quorum"`
	// Approvers are lines of authorized_keys.
	Approvers []string `json:"approvers"`
}

// IsZero reports whether one person at a terminal will do.
func (p Panel) IsZero() bool { return p.Quorum == 0 }

// NewPanel returns the panel for an actor's request. It leaves out the actor's keys. Names that share
// a key are one person's, who keeps only the first of them.
func NewPanel(quorum int, approvers []string, actor string) Panel {
	panel, keys := Panel{Quorum: quorum}, make([]sshkey.Key, len(approvers))
	for i, line := range approvers {
		// The settings have refused any key that does not parse.
		keys[i], _ = sshkey.Parse(line)
	}
	for i, key := range keys {
		own := keysOfOwner(key, keys)
		requester := actor != "" && slices.ContainsFunc(own, func(each int) bool { return sshkey.SamePerson(keys[each].Name(), actor) })
		if !requester && sshkey.SamePerson(keys[slices.Min(own)].Name(), key.Name()) {
			panel.Approvers = append(panel.Approvers, approvers[i])
		}
	}
	return panel
}

// keysOfOwner returns the index of each key that shared names and shared keys link to one of them.
func keysOfOwner(key sshkey.Key, keys []sshkey.Key) []int {
	own := []int{slices.IndexFunc(keys, key.SameOwner)}
	for next := 0; next < len(own); next++ {
		for i := range keys {
			if keys[i].SameOwner(keys[own[next]]) && !slices.Contains(own, i) {
				own = append(own, i)
			}
		}
	}
	return own
}

var errStranger = errors.New("it is signed by a key that is not among its request's approvers")

// Admits checks that an answer's signatures are by different members of the panel, and sign its request.
func (p Panel) Admits(answer *Body) error {
	for _, signature := range answer.Signatures {
		if !slices.Contains(p.Approvers, signature.Key) {
			return errStranger
		}
	}
	_, err := answer.approvers()
	return err
}

// approvers returns the keys that have signed an answer.
func (b *Body) approvers() (signers []sshkey.Key, err error) {
	for _, signature := range b.Signatures {
		key, err := sshkey.Parse(signature.Key)
		switch {
		case err != nil:
			return nil, err
		case !key.Verify(Namespace, Statement(b.Request, b.NextSession), signature.Value):
			return nil, errors.New("an approver's signature does not verify")
		case slices.ContainsFunc(signers, key.SameOwner):
			return nil, errors.New("one approver has signed it twice")
		}
		signers = append(signers, key)
	}
	return signers, nil
}
