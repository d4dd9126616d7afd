package device

import (
	"cmp"
	"context"
	"encoding/base64"

	"github.com/coffer-sync/coffer/bridge/internal/web"
	"github.com/coffer-sync/coffer/engine"
)

// change is one item of an apply. An empty revision stands for an absent file.
type change struct {
	path               string
	expected, revision string
	content            []byte
}

func (c change) deletes() bool { return c.revision == "" }

func parseApply(list web.Value) (action, error) {
	items, err := parseBatch("changes", list)
	if err != nil {
		return nil, err
	}
	changes, paths, bytes := make([]change, len(items)), map[string]bool{}, 0
	for i, item := range items {
		c, problem := parseChange(item)
		switch bytes += len(c.content); {
		case problem != "":
			return nil, web.Malformed("changes[%d] needs %s", i, problem)
		case paths[c.path]:
			return nil, web.Malformed("changes[%d] repeats a path", i)
		case len(c.content) > maxFileBytes || bytes > maxBatchBytes:
			return nil, web.TooLarge("a file may have at most %d MiB, and a batch %d MiB", maxFileBytes>>20, maxBatchBytes>>20)
		}
		changes[i], paths[c.path] = c, true
	}
	return func(v *visit) (any, error) { return v.apply(changes) }, nil
}

func parseChange(item web.Value) (c change, lacks string) {
	fields, _ := item.Fields("path", "expectedRevision", "contentBase64", "deleted")
	path, hasPath := fields["path"].Text()
	expected, hasExpected := fields["expectedRevision"].SHA256()
	encoded, hasContent := fields["contentBase64"].Text()
	deleted, isFlag := fields["deleted"].Flag()
	content, err := base64.StdEncoding.Strict().DecodeString(encoded)
	switch {
	case !hasPath:
		return c, "a path"
	case !hasExpected && fields["expectedRevision"].Raw() != "null":
		return c, "an expectedRevision that is null or 64 lowercase hex digits"
	case !isFlag || deleted && !fields["contentBase64"].IsNull() || !deleted && (!hasContent || err != nil):
		return c, "either contentBase64 in base64, or deleted: true"
	case deleted:
		return change{path: path, expected: expected}, ""
	}
	return change{path, expected, revisionOf(content), content}, ""
}

func (v *visit) apply(changes []change) (batchAnswer, error) {
	results := make([]result, len(changes))
	err := v.vault.WithFiles(v.ctx, engine.FilesOptions{}, func(view *engine.Files) (err error) {
		var edits []engine.FileEdit
		for i, c := range changes {
			if results[i], err = judge(view, c); err != nil {
				return err
			} else if results[i].Status == statusApplied {
				edits = append(edits, c.edit())
			}
		}
		failed, err := view.Write(context.WithoutCancel(v.ctx), edits)
		if err != nil {
			return err
		}
		return v.conclude(changes, results, failed)
	})
	return batchAnswer{true, v.vaultID, results}, err
}

func (c change) edit() engine.FileEdit {
	if c.deletes() {
		return engine.FileEdit{Path: c.path}
	}
	return engine.FileEdit{Path: c.path, Content: func() ([]byte, error) { return c.content, nil }}
}

// judge says what becomes of a change, provided that its write succeeds.
func judge(view *engine.Files, c change) (result, error) {
	if problem := cmp.Or(pathProblem(c.path), view.Hidden(c.path)); problem != "" {
		return invalid(problem), nil
	} else if view.HoldsKey(c.content) {
		return invalid("it holds the master key"), nil
	}
	var current string
	if file, exists := view.Find(c.path); file.Size > maxFileBytes {
		return result{Status: statusConflict, Reason: "the file here is too large to sync"}, nil
	} else if exists {
		content, _, err := view.Read(file)
		if err != nil {
			return failedResult(err)
		}
		current = revisionOf(content)
	}
	switch current {
	case c.revision:
		return result{Status: statusUnchanged, Revision: c.revision, Deleted: c.deletes()}, nil
	case c.expected:
		return result{Status: statusApplied, Revision: c.revision, Deleted: c.deletes()}, nil
	}
	return result{Status: statusConflict, CurrentRevision: current}, nil
}

// conclude keeps the losers of conflicts, and notes what the device now holds, so that it will hear of a deletion.
func (v *visit) conclude(changes []change, results []result, failed map[string]error) (failure error) {
	var held []known
	for i, c := range changes {
		var err error
		r := &results[i]
		if failed[c.path] != nil {
			*r, err = failedResult(failed[c.path])
		}
		switch {
		case r.Status == statusConflict && !c.deletes():
			if r.ConflictPath, err = v.vault.KeepConflict(c.path, c.content); err != nil {
				*r, err = failedResult(err)
			}
		case r.Status == statusApplied, r.Status == statusUnchanged && !c.deletes():
			held = append(held, known{entry: entry{c.path, cmp.Or(c.revision, c.expected), int64(len(c.content)), v.now().UnixMilli(), c.deletes()}})
		}
		r.Path, failure = exactText(c.path), cmp.Or(failure, err)
	}
	return cmp.Or(v.remember(held), failure)
}
