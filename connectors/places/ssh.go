package places

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"slices"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// SFTP is a folder of a server whose host key is known. There is no way to connect without checking it.
type SFTP struct {
	// The server's name, with :PORT unless that is 22.
	Host string `yaml:"host"`
	// The name to sign in with.
	User string `yaml:"user"`
	// The folder. Unless it starts with a slash, it starts at the user's home.
	Folder string `yaml:"folder,omitempty"`
	// The public keys that the server may have, each as in its .pub file: "ssh-ed25519 AAAA...".
	HostKeys []string `yaml:"host_keys,omitempty"`
	// In place of those, a known_hosts file of OpenSSH.
	KnownHosts string `yaml:"known_hosts,omitempty"`
	// The user's private key.
	Key *connectors.Secret `yaml:"key,omitempty"`
	// That key's passphrase.
	Passphrase *connectors.Secret `yaml:"passphrase,omitempty"`
	// The user's password, in place of a key or as well.
	Password *connectors.Secret `yaml:"password,omitempty"`
}

func (s *SFTP) check() error {
	switch {
	case s.Host == "" || s.User == "":
		return errors.New("it needs a host and a user")
	case (len(s.HostKeys) == 0) == (s.KnownHosts == ""):
		return errors.New("it needs either host_keys or known_hosts, to tell the server from an impostor; ask the server's owner for its public key")
	case s.Key == nil && s.Password == nil:
		return errors.New("it needs a key or a password")
	}
	_, err := s.pinned()
	return model.At(err, "host_keys")
}

func (s *SFTP) address() string {
	if _, _, err := net.SplitHostPort(s.Host); err == nil {
		return s.Host
	}
	return net.JoinHostPort(s.Host, "22")
}

func (s *SFTP) pinned() (keys []ssh.PublicKey, err error) {
	for _, line := range s.HostKeys {
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil {
			return nil, fmt.Errorf(`%.30q is not a public key such as "ssh-ed25519 AAAA..."`, line)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// trusted returns the keys that the server may have, and the check of the one that it shows.
func (s *SFTP) trusted() ([]ssh.PublicKey, ssh.HostKeyCallback, error) {
	if s.KnownHosts == "" {
		keys, err := s.pinned()
		return keys, func(_ string, _ net.Addr, shown ssh.PublicKey) error {
			if slices.ContainsFunc(keys, func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), shown.Marshal()) }) {
				return nil
			}
			return errors.New("it is not among host_keys")
		}, err
	}
	check, err := knownhosts.New(s.KnownHosts)
	if err != nil {
		return nil, nil, err
	}
	// The package tells which keys it has for a host only by refusing another.
	other, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	var refusal *knownhosts.KeyError
	if !errors.As(check(s.address(), &net.TCPAddr{}, other), &refusal) || len(refusal.Want) == 0 {
		return nil, nil, fmt.Errorf("%s has no host key for %s; ask the server's owner for it", s.KnownHosts, knownhosts.Normalize(s.address()))
	}
	var keys []ssh.PublicKey
	for _, known := range refusal.Want {
		keys = append(keys, known.Key)
	}
	return keys, check, nil
}

func (s *SFTP) clientConfig() (*ssh.ClientConfig, error) {
	keys, check, err := s.trusted()
	if err != nil {
		return nil, err
	}
	config := &ssh.ClientConfig{User: s.User, HostKeyCallback: func(host string, remote net.Addr, shown ssh.PublicKey) error {
		if err := check(host, remote, shown); err != nil {
			return fmt.Errorf("the server shows the host key %s %s (%w); trust it only if the server's owner confirms it", shown.Type(), ssh.FingerprintSHA256(shown), err)
		}
		return nil
	}}
	// A server has keys of several types, and shows the first that is asked for.
	for _, key := range keys {
		if key.Type() == ssh.KeyAlgoRSA {
			config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, key.Type())
	}
	if s.Key != nil {
		signer, err := s.signer()
		if err != nil {
			return nil, fmt.Errorf("the user's key: %w", err)
		}
		config.Auth = append(config.Auth, ssh.PublicKeys(signer))
	}
	if s.Password != nil {
		password, err := s.Password.Read()
		if err != nil {
			return nil, fmt.Errorf("the user's password: %w", err)
		}
		// A server that signs in through PAM asks for the password as a question.
		config.Auth = append(config.Auth, ssh.Password(password), ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{password}, len(questions)), nil
		}))
	}
	return config, nil
}

func (s *SFTP) signer() (ssh.Signer, error) {
	key, err1 := s.Key.Bytes()
	passphrase, err2 := s.Passphrase.Read()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	if passphrase == "" {
		return ssh.ParsePrivateKey(key)
	}
	return ssh.ParsePrivateKeyWithPassphrase(key, []byte(passphrase))
}
