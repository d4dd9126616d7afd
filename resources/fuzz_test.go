package resources

import (
	"bytes"
	"reflect"
	"testing"
)

func FuzzAcceptedDocumentsReadBackAlike(f *testing.F) {
	f.Add("kind: mcp_server\nname: a\ndescription: |\n  two\n  lines\nconfig: {transport: {type: stdio, command: x, args: [012], env: {V: 1.10}}}\n")
	f.Add(`{"kind":"mcp_server","name":"a","scope":{"*":["b"]},"config":{"transport":{"type":"stdio","command":"x"}},"new":[1,null,2.5]}`)
	f.Add("kind: skill\nname: a\nenabled: false\nx: &x {1: 2026-07-10}\ny: *x\n---\nkind: skill\nname: b\n")
	f.Fuzz(func(t *testing.T, source string) {
		documents, _, err := Parse([]byte(source))
		if err != nil {
			return
		}
		for _, document := range documents {
			written, err := document.YAML()
			if err != nil {
				t.Fatalf("an accepted document cannot be written: %v", err)
			}
			read, err := parseStored(written)
			if err != nil {
				t.Fatalf("another machine would quarantine %q: %v", written, err)
			}
			if read.Ref != document.Ref || read.Description != document.Description || read.Enabled != document.Enabled || !reflect.DeepEqual(read.Config, document.Config) {
				t.Errorf("%+v reads back as %+v", document, read)
			}
			if again, _ := read.YAML(); !bytes.Equal(again, written) {
				t.Errorf("%q is rewritten as %q", written, again)
			}
		}
	})
}
