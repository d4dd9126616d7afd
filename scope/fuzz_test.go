package scope

import (
	"encoding/json"
	"testing"
)

func FuzzScopeMeansTheSameOnceWritten(f *testing.F) {
	for _, text := range []string{`null`, `{}`, `{"*":"*","m":[]}`, `{"m":["a","b"]}`, `{"m":null}`, `{"m":"all"}`} {
		f.Add(text, "m", "a")
	}
	f.Fuzz(func(t *testing.T, text, machine, agent string) {
		var read, reread Scope
		if json.Unmarshal([]byte(text), &read) != nil {
			return
		}
		written, err := json.Marshal(read)
		if err != nil || json.Unmarshal(written, &reread) != nil {
			t.Fatalf("%s was written as %s: %v", text, written, err)
		}
		meaning := func(s Scope) [4]bool {
			return [4]bool{s.HasMachine(machine), s.HasAgent(machine, agent), s.OnlyOn(machine), s.Check(ByMachineAndAgent) == nil}
		}
		if meaning(read) != meaning(reread) {
			t.Errorf("%s changed its meaning as %s", text, written)
		}
		if (read.HasAgent(machine, agent) || read.OnlyOn(machine)) && !read.HasMachine(machine) {
			t.Errorf("%s is active on %q, which is out of it", text, machine)
		}
		if read.HasAgent(machine, "") && !read.HasAgent(machine, agent) {
			t.Errorf("%s gives an unidentified agent more than %q", text, agent)
		}
	})
}
