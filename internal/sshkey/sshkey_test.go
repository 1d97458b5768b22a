package sshkey_test

import (
	"bytes"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/sshkey"
	"github.com/caveat-gate/caveat/internal/sshkey/agenttest"
)

func TestSignaturesAgreeWithOpenSSH(t *testing.T) {
	for _, keyType := range []string{"ed25519", "ecdsa", "rsa"} {
		agent, line := agenttest.Start(t, keyType, "ana")
		key, err := sshkey.Parse(line)
		if held, _ := agent.Holds(key); err != nil || !held || key.Name() != "ana" {
			t.Fatalf("%s: held %v, %v", keyType, held, err)
		}
		message := []byte("yes\n")
		signature, err := agent.Sign(key, "test", message)
		if err != nil {
			t.Fatal(err)
		}
		if key.Verify("test", []byte("no\n"), signature) || key.Verify("other", message, signature) {
			t.Errorf("%s: the signature fits something else", keyType)
		}
		for i := range signature {
			changed := bytes.Clone(signature)
			if changed[i] ^= 1; key.Verify("test", message, changed) || key.Verify("test", message, signature[:i]) {
				t.Errorf("%s: byte %d does not matter", keyType, i)
			}
		}

		dir := t.TempDir()
		for name, content := range map[string][]byte{"signers": []byte("ana " + line), "sig": pem.EncodeToMemory(&pem.Block{Type: "SSH SIGNATURE", Bytes: signature})} {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		verify := exec.Command("ssh-keygen", "-Y", "verify", "-f", "signers", "-I", "ana", "-n", "test", "-s", "sig")
		verify.Dir, verify.Env, verify.Stdin = dir, []string{"HOME=" + dir}, bytes.NewReader(message)
		if out, err := verify.CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", keyType, err, out)
		}

		fields := strings.Fields(line)
		for cut := range fields[1] {
			if _, err := sshkey.Parse(fields[0] + " " + fields[1][:cut]); err == nil {
				t.Errorf("%s: a key cut at %d was read", keyType, cut)
			}
		}
	}
}
