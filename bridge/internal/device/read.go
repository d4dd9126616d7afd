package device

import (
	"cmp"
	"strings"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/vaults"
	"github.com/coffer-sync/coffer/bridge/internal/web"
	"github.com/coffer-sync/coffer/engine"
)

// wanted is a file to read. Without a revision, any will do.
type wanted struct{ path, revision string }

func parseRead(list web.Value) (action, error) {
	items, err := parseBatch("files", list)
	files := make([]wanted, len(items))
	for i, item := range items {
		fields, _ := item.Fields("path", "revision")
		path, hasPath := fields["path"].Text()
		revision, hasRevision := fields["revision"].SHA256()
		if !hasPath || !hasRevision && !fields["revision"].IsNull() {
			return nil, web.Malformed("files[%d] needs a path, and a revision of 64 lowercase hex digits", i)
		}
		files[i] = wanted{path, revision}
	}
	return func(v *visit) (any, error) { return v.read(files) }, err
}

func (v *visit) read(files []wanted) (batchAnswer, error) {
	results, room := make([]result, len(files)), int64(maxBatchBytes)
	err := v.vault.WithFiles(v.ctx, engine.FilesOptions{}, func(view *engine.Files) (err error) {
		for i, want := range files {
			if results[i], err = v.readOne(view, want, room); err != nil {
				return err
			}
			if results[i].Path = exactText(want.path); results[i].fileContent != nil {
				room -= int64(results[i].Size)
			}
		}
		return nil
	})
	return batchAnswer{true, v.vaultID, results}, err
}

func (v *visit) readOne(view *engine.Files, want wanted, room int64) (_ result, err error) {
	var content []byte
	var modified time.Time
	file, exists := view.Find(want.path)
	switch problem, hidden := pathProblem(want.path), view.Hidden(want.path); {
	case problem == "" && strings.HasPrefix(want.path, vaults.ConflictsFolder+"/"):
		content, modified, err = v.vault.ReadConflict(want.path, maxFileBytes)
	case problem == "" && (file.Size > maxFileBytes || v.isSkippedForSize(view, want.path)):
		return result{Status: statusTooLarge}, nil
	case problem != "" || hidden != "":
		return invalid(cmp.Or(problem, hidden)), nil
	case !exists:
		return result{Status: statusNotFound}, nil
	default:
		content, modified, err = view.Read(file)
	}
	if err != nil {
		return failedResult(err)
	}
	revision := revisionOf(content)
	switch {
	case want.revision != "" && want.revision != revision:
		return result{Status: statusConflict, CurrentRevision: revision}, nil
	case int64(len(content)) > room:
		return result{Status: statusTooLarge, Reason: "the batch is full; ask for this file again"}, nil
	}
	return result{Status: statusOK, Revision: revision, fileContent: &fileContent{len(content), modified.UnixMilli(), content}}, nil
}
