package client

import (
	"context"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

// clientName says nothing about the machine, and never changes: a server refuses a new name for an old client.
const clientName = "coffer"

// exchange is one round's view of the server. It opens a session only if there is something to transfer.
type exchange struct {
	*visit
	state   wire.State
	session *wire.SessionReply
}

func (x *exchange) snapshot() object.ID { return wire.OrEmpty(x.state.Snapshot) }

func (x *exchange) open(ctx context.Context) error {
	if x.session != nil {
		return nil
	}
	request := wire.Session{ClientID: x.conn.ClientID, Epoch: x.conn.Epoch, KnownState: wire.OrNull(x.conn.StateVersion), BaseSnapshot: wire.OrNull(x.conn.Snapshot)}
	reply, err := x.askForSession(ctx, request)
	// A server that was restored from a backup knows neither this client nor its last snapshot.
	if wire.CodeOf(err) == wire.Unavailable {
		x.conn.Registered, request.BaseSnapshot = false, nil
		reply, err = x.askForSession(ctx, request)
	}
	if err == nil {
		err = checkState(reply.State)
	}
	switch {
	case err != nil:
		return err
	case !object.IsUUID(reply.SessionID):
		return remote.Broken("its session has no id")
	case reply.State.Epoch != x.state.Epoch || reply.State.StateVersion != x.state.StateVersion:
		return errOvertaken
	}
	x.session, x.state = &reply, reply.State
	return nil
}

func (x *exchange) askForSession(ctx context.Context, session wire.Session) (reply wire.SessionReply, err error) {
	if !x.conn.Registered {
		if err := x.server.Post(ctx, wire.Register, "", wire.Client{ClientID: x.conn.ClientID, Name: clientName}, new(wire.Client)); err != nil {
			return reply, err
		}
		x.conn.Registered = true
	}
	err = x.server.Post(ctx, wire.OpenSession, "", session, &reply)
	return reply, err
}

// end lets the server release the session. One that is not ended expires, so a failure changes nothing.
func (x *exchange) end(ctx context.Context) {
	if x.session != nil {
		key := newKey(x.conn.Epoch)
		_, _ = x.perform(ctx, &operation{Operation: key, Path: wire.SendAbort.Path, Session: x.session.SessionID}, key)
	}
}

// maxObjectBytes is the largest object that fits both the server's limits.
func (x *exchange) maxObjectBytes() int {
	return min(x.state.Limits.ObjectBytes, x.state.Limits.BatchBytes, object.MaxBytes)
}

// batches divides objects, in their order, within the server's limits.
func (x *exchange) batches(objects []wire.Descriptor) (batches [][]wire.Descriptor) {
	maxCount, maxBytes := min(x.state.Limits.BatchObjects, wire.MaxBatchObjects), min(x.state.Limits.BatchBytes, object.MaxBytes)
	for len(objects) > 0 {
		count, size := 1, objects[0].Bytes
		for ; count < min(len(objects), maxCount) && size+objects[count].Bytes <= maxBytes; count++ {
			size += objects[count].Bytes
		}
		batches, objects = append(batches, objects[:count]), objects[count:]
	}
	return batches
}

func idsOf(descriptors []wire.Descriptor) []object.ID {
	ids := make([]object.ID, len(descriptors))
	for i, descriptor := range descriptors {
		ids[i] = descriptor.ID
	}
	return ids
}
