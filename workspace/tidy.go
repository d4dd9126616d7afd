package workspace

import "context"

// Every commit is a pack, and git slows down when it has many.
const maxPacks = 24

// Tidy combines small packs once there are many. It drops no object, reachable or not.
func (r *Repo) Tidy(ctx context.Context) error {
	packs, err := r.store.CheckPacks()
	if err != nil || packs <= maxPacks {
		return err
	}
	r.store.Close()
	_, err = r.git.Run(ctx, nil, "repack", "-d", "-q", "-n", "--geometric=2")
	return err
}
