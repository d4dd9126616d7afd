package testenv

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
)

// SSHServer is OpenSSH on a loopback port. It logs the current user in with a
// key of its own, and gives them an empty home.
type SSHServer struct {
	dir      string
	user     string
	sshd     string
	listener *net.TCPListener
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// StartSSH serves every path that the current user can reach, until Close. It needs sshd and ssh-keygen.
func StartSSH() (*SSHServer, error) {
	sshd, err := Find("sshd")
	if err != nil {
		return nil, err
	}
	account, err := user.Current()
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &SSHServer{user: account.Username, sshd: sshd, listener: listener, stop: stop}
	if err := s.configure(); err != nil {
		s.Close()
		return nil, fmt.Errorf("set up sshd: %w", err)
	}
	s.running.Go(func() { s.accept(ctx) })
	return s, nil
}

// URL returns the address of the repository at an absolute path.
func (s *SSHServer) URL(path string) string {
	address := url.URL{Scheme: "ssh", User: url.User(s.user), Host: s.listener.Addr().String(), Path: filepath.ToSlash(path)}
	return address.String()
}

// Command returns a GIT_SSH_COMMAND that logs in.
func (s *SSHServer) Command() string { return s.client(rightKey, s.path("known_hosts")) }

// WrongKeyCommand returns a GIT_SSH_COMMAND whose key the server rejects.
func (s *SSHServer) WrongKeyCommand() string { return s.client(wrongKey, s.path("known_hosts")) }

// UnknownHostCommand returns a GIT_SSH_COMMAND that has never seen the server's host key.
func (s *SSHServer) UnknownHostCommand() string { return s.client(rightKey, os.DevNull) }

// Close stops the server and removes its files. It may be called more than once.
func (s *SSHServer) Close() {
	s.stop()
	s.listener.Close()
	s.running.Wait()
	os.RemoveAll(s.dir)
}

// client names every file, as ssh finds the real home whatever HOME says.
func (s *SSHServer) client(key, knownHosts string) string {
	return fmt.Sprintf("ssh -F %s -i %s -o IdentitiesOnly=yes -o IdentityAgent=none -o GlobalKnownHostsFile=%[1]s -o %[3]s",
		os.DevNull, shellQuote(s.path(key)), shellQuote(`UserKnownHostsFile="`+knownHosts+`"`))
}

func (s *SSHServer) path(name string) string { return filepath.Join(s.dir, name) }

// accept hands each connection to an sshd of its own, as inetd would. So there
// is no port to guess, no start-up to wait for, and no daemon to leave behind.
func (s *SSHServer) accept(ctx context.Context) {
	for {
		conn, err := s.listener.AcceptTCP()
		if err != nil {
			return
		}
		socket, err := conn.File()
		conn.Close()
		if err == nil {
			s.running.Go(func() { s.serve(ctx, socket) })
		}
	}
}

func (s *SSHServer) serve(ctx context.Context, socket *os.File) {
	defer socket.Close()
	cmd := exec.CommandContext(ctx, s.sshd, "-i", "-f", s.path("sshd_config"), "-E", s.path("log"))
	cmd.Stdin, cmd.Stdout = socket, socket
	_ = cmd.Run() // it fails for every rejected login, and the client reports that
}
