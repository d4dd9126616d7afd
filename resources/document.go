package resources

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"gopkg.in/yaml.v3"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/internal/shelf"
	"github.com/coffer-sync/coffer/internal/value"
	"github.com/coffer-sync/coffer/scope"
)

// MaxDocumentBytes is the largest document, patch or file of documents.
const MaxDocumentBytes = shelf.MaxBytes

// Document is a resource as it is written.
type Document struct {
	Ref
	Description string      `json:"description"`
	Enabled     bool        `json:"enabled"`
	Scope       scope.Scope `json:"scope"`
	Config      Config      `json:"config"`

	// written is the document as it was read, with the keys that this build does not know.
	written value.Map
}

// Row returns what scope needs to know of the document.
func (d Document) Row() scope.Row { return scope.Row{Name: d.Name, Enabled: d.Enabled, Scope: d.Scope} }

// Inherit takes from old what the text of d left out, so that applying a file without a scope does not widen it.
func (d *Document) Inherit(old Document) {
	if _, given := d.written["scope"]; !given {
		d.Scope = old.Scope
	}
	if _, given := d.written["enabled"]; !given {
		d.Enabled = old.Enabled
	}
	if _, given := d.written["description"]; !given {
		d.Description = old.Description
	}
	merged := value.Map{}
	maps.Copy(merged, old.written)
	maps.Copy(merged, d.written)
	d.written = merged
}

// Set replaces some top-level fields, each whole, with JSON values.
func (d *Document) Set(fields map[string]json.RawMessage) error {
	whole, err := d.plain()
	if err != nil {
		return err
	}
	for key, encoded := range fields {
		var field any
		if err := value.Convert(encoded, &field); err != nil {
			return invalid(err)
		}
		whole[key] = field
	}
	var reader value.Reader
	changed, err := readDocument(&reader, value.Node(whole))
	for _, unknown := range reader.Unknown {
		if _, isNew := fields[unknown.Field]; isNew && d.written[unknown.Field] == nil {
			err = unknown
		}
	}
	if err != nil {
		return invalid(err)
	}
	*d = changed
	return nil
}

func documentShape(kind Kind) value.Shape {
	return object(fields{
		"kind":        {Type: value.Text, Required: true, Check: textCheck(func(text string) error { return Kind(text).Check() })},
		"name":        {Type: value.Text, Required: true, Check: textCheck(names.Check)},
		"description": text,
		"enabled":     boolean,
		"scope":       {Type: value.Object, Check: func(v any) error { return checkScope(kind, v) }},
		"config":      kinds[kind].config,
		// What `resource show` adds, so that its output can be applied.
		"shared_config": {},
	})
}

// scopeError marks a problem as one of scope, which has its own code.
type scopeError struct{ error }

func checkScope(kind Kind, v any) error {
	var s scope.Scope
	err := value.Convert(v, &s)
	if err == nil && kind.Check() == nil {
		err = s.Check(kinds[kind].axes)
	}
	if err != nil {
		return scopeError{err}
	}
	return nil
}

// Parse reads and validates the documents in YAML or JSON text. The warnings name keys that are kept but mean nothing to this build.
func Parse(source []byte) (documents []Document, warnings []string, err error) {
	if len(source) > MaxDocumentBytes {
		return nil, nil, invalid(errTooLarge)
	}
	nodes, err := value.Parse(source)
	if err == nil && len(nodes) == 0 {
		err = errors.New("it holds no document")
	}
	if err != nil {
		return nil, nil, invalid(err)
	}
	var reader value.Reader
	for _, node := range nodes {
		document, err := readDocument(&reader, node)
		if err != nil {
			return nil, nil, invalid(err)
		}
		documents = append(documents, document)
	}
	for _, unknown := range reader.Unknown {
		warnings = append(warnings, unknown.Error())
	}
	return documents, warnings, nil
}

var errTooLarge = fmt.Errorf("it is larger than %d MiB", MaxDocumentBytes>>20)

func invalid(err error) error {
	if _, ofScope := errors.AsType[scopeError](err); ofScope {
		return fault.New(fault.ScopeInvalid, "%w", err).WithHint("see: coffer scope set --help")
	}
	return fault.New(fault.ConfigInvalid, "%w", err).WithHint("correct that and try again; nothing was changed")
}

func readDocument(reader *value.Reader, node *yaml.Node) (Document, error) {
	kind := Kind(value.Field(node, "kind"))
	read, err := reader.Read(node, documentShape(kind), "")
	if err != nil {
		return Document{}, err
	}
	written := read.(value.Map)
	delete(written, "shared_config")
	if written["config"] == nil {
		// A kind's required keys are missed under their own names.
		if written["config"], err = reader.Read(&yaml.Node{Kind: yaml.MappingNode, Line: node.Line}, kinds[kind].config, "config"); err != nil {
			return Document{}, err
		}
	}
	d := Document{Ref: Ref{kind, written["name"].(string)}, Enabled: written["enabled"] != false, Config: written["config"].(value.Map), written: written}
	d.Description, _ = written["description"].(string)
	return d, value.Convert(written["scope"], &d.Scope)
}

// parseStored reads the one document of a workspace file.
func parseStored(content []byte) (Document, error) {
	node, err := value.ParseOne(content)
	if err != nil {
		return Document{}, err
	}
	return readDocument(new(value.Reader), node)
}

// plain returns the whole document as a value.
func (d Document) plain() (value.Map, error) {
	if d.Config == nil {
		d.Config = Config{}
	}
	whole := value.Map{}
	maps.Copy(whole, d.written)
	var known value.Map
	err := value.Convert(d, &known)
	maps.Copy(whole, known)
	return whole, err
}

// validated returns the document as it would read back, or what is wrong with it.
func (d Document) validated() (Document, error) {
	whole, err := d.plain()
	if err != nil {
		return d, err
	}
	return readDocument(new(value.Reader), value.Node(whole))
}

// YAML writes the document as the workspace holds it: all six keys, sorted.
func (d Document) YAML() ([]byte, error) {
	whole, err := d.plain()
	if err != nil {
		return nil, err
	}
	return value.Encode(whole)
}
