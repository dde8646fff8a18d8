package plugin

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/lang/addr"
	"berth/internal/provider"
)

// minRenewPause keeps a plugin that names a time in the past from being called in a tight loop.
const minRenewPause = 100 * time.Millisecond

// lease is an open ephemeral resource. Until renewed closes, only renew touches its fields.
type lease struct {
	client   *client
	typeName string
	private  []byte
	diags    hcl.Diagnostics
	closing  chan struct{}
	renewed  chan struct{}
	once     sync.Once
}

func (c *client) Open(ctx context.Context, typeName string, config cty.Value) (provider.Opened, hcl.Diagnostics) {
	a := c.ask(ctx, openEphemeral, addr.Ephemeral, typeName, fields{"config": config})
	failed := provider.Opened{Value: a.shape.Null(), Close: func(context.Context) hcl.Diagnostics { return nil }}
	if a.diags.HasErrors() {
		return failed, a.diags
	}
	l := &lease{client: c, typeName: typeName, private: a.bytes("private"), closing: make(chan struct{}), renewed: make(chan struct{})}
	go l.renew(a.message)
	a.require("result")
	value := a.value(a.child("result"))
	if a.diags.HasErrors() {
		return failed, append(a.diags, l.close(ctx)...)
	}
	return provider.Opened{Value: value, Close: l.close}, a.diags
}

func (l *lease) renew(last message) {
	defer close(l.renewed)
	for last.has("renew_at") && !l.diags.HasErrors() {
		at := last.child("renew_at")
		select {
		case <-l.closing:
			return
		case <-l.client.alive.Done():
			return
		case <-time.After(max(time.Until(time.Unix(at.number("seconds"), at.number("nanos"))), minRenewPause)):
		}
		a := l.client.ask(l.client.alive, renewEphemeral, addr.Ephemeral, l.typeName, fields{"private": l.private})
		if a.has("private") {
			l.private = a.bytes("private")
		}
		last, l.diags = a.message, append(l.diags, a.diags...)
	}
}

// close also reports what went wrong in renewing.
func (l *lease) close(ctx context.Context) (diags hcl.Diagnostics) {
	l.once.Do(func() {
		close(l.closing)
		select {
		case <-l.renewed:
			diags = append(l.diags, l.client.ask(ctx, closeEphemeral, addr.Ephemeral, l.typeName, fields{"private": l.private}).diags...)
		case <-ctx.Done():
			diags = failure(ctx.Err())
		}
	})
	return diags
}
