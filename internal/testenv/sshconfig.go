package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
)

const (
	hostKey  = "host_key"
	rightKey = "right_key"
	wrongKey = "wrong_key"
)

// sshdConfig sets HOME so that neither the login shell nor git reads the user's own files.
const sshdConfig = `HostKey "%[1]s/` + hostKey + `"
AuthorizedKeysFile "%[1]s/` + rightKey + `.pub"
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
DisableForwarding yes
AcceptEnv GIT_PROTOCOL
SetEnv "HOME=%[1]s" "PATH=%[2]s" GIT_CONFIG_NOSYSTEM=1
`

func (s *SSHServer) configure() (err error) {
	if s.dir, err = os.MkdirTemp("", "sshd-"); err != nil {
		return err
	}
	for _, key := range []string{hostKey, rightKey, wrongKey} {
		if err := run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", key, "-f", s.path(key)); err != nil {
			return err
		}
	}
	if err := s.writeKnownHosts(); err != nil {
		return err
	}
	config := fmt.Appendf(nil, sshdConfig, s.dir, os.Getenv("PATH"))
	if err := os.WriteFile(s.path("sshd_config"), config, 0o600); err != nil {
		return err
	}
	if runtime.GOOS == "linux" && os.Geteuid() == 0 {
		// Run by root, sshd needs the empty folder that its system service would have made.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			return err
		}
	}
	return run(s.sshd, "-t", "-f", s.path("sshd_config"))
}

func (s *SSHServer) writeKnownHosts() error {
	public, err := os.ReadFile(s.path(hostKey + ".pub"))
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(s.listener.Addr().String())
	if err != nil {
		return err
	}
	return os.WriteFile(s.path("known_hosts"), fmt.Appendf(nil, "[%s]:%s %s", host, port, public), 0o600)
}

func run(program string, args ...string) error {
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, out)
	}
	return nil
}
