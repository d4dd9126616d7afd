package engine

import (
	"context"
	"encoding/json"

	"github.com/coffer-sync/coffer/resources"
)

// writeState changes the state document at path, which belongs to the resource owner.
func (v *Vault) writeState(ctx context.Context, owner resources.Ref, path string, change func(resources.Registry) error) error {
	return v.write(ctx, func(s stores) error {
		if _, err := v.get(ctx, s, owner); err != nil {
			return err
		}
		if err := s.refuseQuarantined(path); err != nil {
			return err
		}
		return change(s.registry)
	})
}

// Pair records a chat as a peer of a channel, on every machine.
func (v *Vault) Pair(ctx context.Context, peer resources.Peer) error {
	text, _ := json.Marshal(peer) // it has only text fields
	if err := v.refuseKey(ctx, string(text)); err != nil {
		return err
	}
	return v.writeState(ctx, resources.Ref{Kind: resources.Channel, Name: peer.Channel}, resources.PeerPath(peer.Channel, peer.ChatID),
		func(r resources.Registry) error { return r.Pair(ctx, peer) })
}

// Unpair forgets a peer of a channel.
func (v *Vault) Unpair(ctx context.Context, channel, chat string) error {
	return v.writeState(ctx, resources.Ref{Kind: resources.Channel, Name: channel}, resources.PeerPath(channel, chat),
		func(r resources.Registry) error { return r.Unpair(ctx, channel, chat) })
}

// Peers lists the peers of a channel.
func (v *Vault) Peers(ctx context.Context, channel string) ([]resources.Peer, error) {
	if _, err := v.Resource(ctx, resources.Ref{Kind: resources.Channel, Name: channel}); err != nil {
		return nil, err
	}
	return read(ctx, v, func(s stores) ([]resources.Peer, error) { return s.registry.Peers(ctx, channel) })
}

// Disabled lists the tools, prompts and resources of an MCP server that no agent gets.
func (v *Vault) Disabled(ctx context.Context, server string) ([]resources.Capability, error) {
	disabled, err := read(ctx, v, func(s stores) ([]resources.Capability, error) { return s.registry.Disabled(ctx, server) })
	return listOf(disabled), err
}

// SetDisabled turns a tool, prompt or resource of an MCP server off or on, on every machine.
func (v *Vault) SetDisabled(ctx context.Context, server string, capability resources.Capability, off bool) error {
	if err := v.refuseKey(ctx, capability.Key); err != nil {
		return err
	}
	return v.writeState(ctx, resources.Ref{Kind: resources.MCPServer, Name: server}, resources.PreferencesPath(server),
		func(r resources.Registry) error { return r.SetDisabled(ctx, server, capability, off) })
}

// Settings returns a group of shared settings: embedding or internal-engine.
func (v *Vault) Settings(ctx context.Context, name string) (resources.Config, error) {
	return read(ctx, v, func(s stores) (resources.Config, error) { return s.registry.Settings(ctx, name) })
}

// SetSettings changes some settings of a group. An empty value removes one.
func (v *Vault) SetSettings(ctx context.Context, name string, changes map[string]string) error {
	return v.write(ctx, func(s stores) error {
		for key, text := range changes {
			if err := v.refuseKey(ctx, key, text); err != nil {
				return err
			}
		}
		if err := s.refuseQuarantined(resources.SettingsPath(name)); err != nil {
			return err
		}
		return s.registry.SetSettings(ctx, name, changes)
	})
}
