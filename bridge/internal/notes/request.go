package notes

import (
	"net/http"

	"github.com/coffer-sync/coffer/bridge/internal/accounts"
	"github.com/coffer-sync/coffer/bridge/internal/web"
)

// request is what a snapshot and a commit have in common.
type request struct {
	fields map[string]web.Value
	scope  string
	have   map[string]string
}

// parseFields checks that the client means the account which its token opens.
func parseFields(c *web.Call, names ...string) (map[string]web.Value, error) {
	fields, unknown := c.JSON.Fields(append(names, "expectedPrincipal")...)
	if unknown {
		return nil, unknownField("the request")
	}
	if expected, _ := fields["expectedPrincipal"].Text(); expected != c.Account {
		return nil, web.Refuse(http.StatusForbidden, "account_mismatch", "expectedPrincipal is not this token's account")
	}
	return fields, nil
}

func parseRequest(c *web.Call, names ...string) (r request, err error) {
	if r.fields, err = parseFields(c, append(names, "project", "scope", "have")...); err != nil {
		return r, err
	}
	if r.scope, err = parseScope(r.fields["scope"], r.fields["project"]); err != nil {
		return r, err
	}
	r.have, err = parseHave(r.fields["have"])
	return r, err
}

func parseScope(scope, project web.Value) (string, error) {
	name, _ := scope.Text()
	id, _ := project.Text()
	switch {
	case name == "user" && !project.Exists():
		return name, nil
	case scope.Exists():
		return "", refuse("invalid_scope", `send either a project, or scope: "user"`)
	case !accounts.ValidName(id):
		return "", refuse("invalid_project", "project must be 1 to 128 ASCII letters, digits, _ and -")
	}
	return "projects/" + id, nil
}

func parseHave(value web.Value) (map[string]string, error) {
	have, ok := map[string]string{}, value.IsObject() || !value.Exists()
	for id, member := range value.Members {
		if have[id], ok = member.SHA256(); !ok || !accounts.ValidName(id) || len(have) > maxHave {
			ok = false
			break
		}
	}
	if !ok {
		return nil, refuse("invalid_have", "have must map at most %d ids to hashes", maxHave)
	}
	return have, nil
}

// change is one item of a commit. A deletion has no hash.
type change struct {
	id, hash string
	note     note
}

func parseChanges(value web.Value) (changes []change, err error) {
	items, _ := value.List(maxChanges)
	if len(items) == 0 || len(items) > maxChanges {
		return nil, refuse("invalid_changes", "changes must be a list of 1 to %d", maxChanges)
	}
	seen := map[string]bool{}
	for _, item := range items {
		c, err := parseChange(item)
		if err != nil {
			return nil, err
		} else if seen[c.id] {
			return nil, refuse("invalid_changes", "%s is changed twice", c.id)
		}
		changes, seen[c.id] = append(changes, c), true
	}
	return changes, nil
}

func parseChange(item web.Value) (c change, err error) {
	fields, unknown := item.Fields("id", "hash", "note")
	id, _ := fields["id"].Text()
	hash, hasHash := fields["hash"].SHA256()
	switch deletes := fields["hash"].Raw() == "null" && !fields["note"].Exists(); {
	case unknown:
		return c, unknownField("a change")
	case !accounts.ValidName(id) || !hasHash && !deletes:
		return c, refuse("invalid_changes", "a change needs an id, and either a hash and a note or hash: null")
	case deletes:
		return change{id: id}, nil
	}
	n, err := parseNote(fields["note"])
	if err == nil && (n.id != id || n.hash() != hash) {
		err = refuse("hash_mismatch", "the note of %s has another id or hash than its change", id)
	}
	return change{id, hash, n}, err
}
