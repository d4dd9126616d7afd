package conformance

import (
	"bytes"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/coffer-sync/coffer/internal/testenv"
)

// Schemas is the folder of the protocol's JSON schemas.
type Schemas string

// Load finds the schemas. Without them the test is skipped.
func Load(t testing.TB) Schemas { return Schemas(testenv.Shared(t, "knowledge-sync/schemas")) }

// Validate checks a document against the schema of that name, such as personal-sync-state.
func (s Schemas) Validate(name string, document []byte) error {
	schema, err := compile(filepath.Join(string(s), name+".v1.schema.json"))
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

var (
	compiling sync.Mutex
	// compiler remembers what it has compiled.
	compiler = sync.OnceValue(func() *jsonschema.Compiler {
		c := jsonschema.NewCompiler()
		c.AssertFormat()
		// The patterns are ECMAScript's, which writes a code point otherwise than Go.
		codePoint := regexp.MustCompile(`\\u([0-9A-Fa-f]{4})`)
		c.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
			return regexp.Compile(codePoint.ReplaceAllString(pattern, `\x{$1}`))
		})
		return c
	})
)

func compile(path string) (*jsonschema.Schema, error) {
	compiling.Lock()
	defer compiling.Unlock()
	return compiler().Compile(path)
}
