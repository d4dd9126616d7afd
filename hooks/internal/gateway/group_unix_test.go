//go:build unix

package gateway

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// The server and its child ignore SIGTERM and never read their input. Both hold a named
// pipe, whose end shows that they are gone whether or not anything has reaped them.
func TestNothingOutlivesTheGateway(t *testing.T) {
	for name, end := range map[string]func(*os.Process, io.Closer) error{
		"end of input": func(_ *os.Process, stdin io.Closer) error { return stdin.Close() },
		"SIGTERM":      func(p *os.Process, _ io.Closer) error { return p.Signal(syscall.SIGTERM) },
		"SIGKILL":      func(p *os.Process, _ io.Closer) error { return p.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "pipe")
			check(t, syscall.Mkfifo(path, 0o600))
			gateway := exec.CommandContext(t.Context(), os.Args[0])
			gateway.Env = append(os.Environ(), roleVariable+"=gateway", "PIPE="+path)
			stdin, err := gateway.StdinPipe()
			check(t, err)
			check(t, gateway.Start())

			heard := make(chan error, 2)
			go listen(path, heard)
			check(t, receive(t, heard))
			check(t, end(gateway.Process, stdin))
			check(t, receive(t, heard))
			equal(t, gateway.Wait() == nil, name != "SIGKILL")
		})
	}
}

// listen reports once when two processes have the pipe, and again when none has.
func listen(path string, heard chan<- error) {
	pipe, err := os.Open(path)
	if err == nil {
		defer pipe.Close()
		_, err = io.ReadFull(pipe, make([]byte, 2))
	}
	heard <- err
	_, err = io.ReadAll(pipe)
	heard <- err
}
