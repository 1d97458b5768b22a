package sshkey

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// The messages of the SSH agent protocol that are used here.
const (
	listRequest, listAnswer = 11, 12
	signRequest, signAnswer = 13, 14
	// wantSHA512 asks an RSA key for rsa-sha2-512.
	wantSHA512 = 4
	// maxAnswer is OpenSSH's own limit.
	maxAnswer = 256 << 10
)

// An Agent is the path of an ssh-agent's socket.
type Agent string

// Holds reports whether the agent has the key's private half.
func (a Agent) Holds(key Key) (bool, error) {
	answer, err := a.ask([]byte{listRequest}, listAnswer)
	// A count comes first, and then each key with its comment.
	list := answer[min(4, len(answer)):]
	for blob := list.next(); blob != nil; blob = list.next() {
		if list.next(); bytes.Equal(blob, key.Blob) {
			return true, nil
		}
	}
	return false, err
}

// Sign returns a signature that [Key.Verify] accepts.
func (a Agent) Sign(key Key, namespace string, message []byte) ([]byte, error) {
	var flags uint32
	if bytes.HasPrefix(key.Blob, join([]byte(typeRSA))) {
		flags = wantSHA512
	}
	request := append([]byte{signRequest}, join(key.Blob, signedData(namespace, message))...)
	answer, err := a.ask(binary.BigEndian.AppendUint32(request, flags), signAnswer)
	if err != nil {
		return nil, err
	}
	signature := append(key.envelope(namespace), answer...)
	if !key.Verify(namespace, message, signature) {
		return nil, errors.New("ssh-agent gave a signature that does not verify")
	}
	return signature, nil
}

// ask has no time limit, since the agent may be waiting for a person to confirm.
func (a Agent) ask(request []byte, want byte) (wire, error) {
	if a == "" {
		return nil, errors.New("no ssh-agent is running; start one, and add your key with ssh-add")
	}
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	socket := os.NewFile(uintptr(fd), string(a))
	defer socket.Close()
	if err := syscall.Connect(fd, &syscall.SockaddrUnix{Name: string(a)}); err != nil {
		return nil, fmt.Errorf("reaching ssh-agent at %s: %w; check SSH_AUTH_SOCK", a, err)
	}
	if _, err := socket.Write(join(request)); err != nil {
		return nil, err
	}
	var size [4]byte
	if _, err := io.ReadFull(socket, size[:]); err != nil {
		return nil, fmt.Errorf("ssh-agent did not answer: %w", err)
	}
	answer := make([]byte, min(binary.BigEndian.Uint32(size[:]), maxAnswer))
	if _, err := io.ReadFull(socket, answer); err != nil || len(answer) == 0 || answer[0] != want {
		return nil, errors.New("ssh-agent refused; check that it is unlocked, and confirm if it asks")
	}
	return answer[1:], nil
}
