package honcho

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"cairn/store"
)

func (c *Client) transportError(ctx context.Context, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok && !wrapped.Timeout() {
		err = wrapped.Err
	}
	op, _ := errors.AsType[*net.OpError](err)
	timeout, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case (op == nil || op.Op != "dial") && (ctx.Err() != nil || timeout != nil && timeout.Timeout()):
		late := store.Errorf(store.Unavailable, "%w in time from Honcho at %s", errNoReply, c.settings.URL)
		if ctx.Err() != nil { // the caller's own limit, which no setting lengthens
			return late.Hintf("try again, or look at the server's log")
		}
		return late.Hintf(`try again, or give it more seconds with HONCHO_TIMEOUT or "timeout" in Hermes's honcho.json`)
	default:
		return store.Errorf(store.Unavailable, "cannot reach Honcho at %s: %s", c.settings.URL, c.errorText(err.Error())).
			Hintf("start the server, or correct its address with `cairn honcho setup --url`")
	}
}

func (c *Client) statusError(status int, reply []byte) error {
	said := strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
	if words := c.errorText(errorDetail(reply)); words != "" && !strings.EqualFold(words, http.StatusText(status)) {
		said += ": " + words
	}
	answered := func(code store.Code) *store.Error {
		return store.Errorf(code, "Honcho at %s answered %s", c.settings.URL, said)
	}
	switch {
	case status/100 == 3:
		return c.notHoncho("it redirects elsewhere, and the key goes to the configured address alone")
	case status == http.StatusUnauthorized && c.settings.OAuth:
		return answered(store.Blocked).Hintf("run Hermes, which refreshes its token; cairn never does")
	case status == http.StatusUnauthorized && c.settings.keyWithheld && c.settings.key == "":
		return answered(store.Blocked).
			Hintf("as in Hermes, a private address is not sent %s; put its key in honcho.json, or run `cairn honcho setup --key-stdin`", keyVariable)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return answered(store.Blocked).Hintf("give a key for this workspace with `cairn honcho setup --key-stdin`")
	case status == http.StatusNotFound && bytes.HasPrefix(bytes.TrimSpace(reply), []byte("<")):
		return c.notHoncho("it has a web page where the API should be")
	case status == http.StatusNotFound:
		return answered(store.NotFound).Hintf("check the workspace and the peers with `cairn honcho status`")
	case status == http.StatusTooManyRequests:
		return answered(store.Busy).Hintf("try again in a minute")
	case status == http.StatusGatewayTimeout || status == statusProxyTimeout: // a proxy gave up, but Honcho may not have
		return store.Errorf(store.Unavailable, "%w from Honcho at %s: %s", errNoReply, c.settings.URL, said).Hintf("try again later")
	case status == http.StatusUnprocessableEntity && len(refusedMessages(reply)) > 0:
		return refusalError{answered(store.BadArguments).Hintf("look at the server's log"), refusedMessages(reply)}
	case status/100 == 4 && status != http.StatusRequestTimeout:
		return answered(store.BadArguments).Hintf("cairn speaks version 3 of Honcho's API; check what the server runs")
	default:
		return answered(store.Unavailable).Hintf("try again later, or look at the server's log")
	}
}

func (c *Client) notHoncho(why string) error {
	return store.Errorf(store.Unavailable, "%s does not answer as Honcho does: %s", c.settings.URL, why).
		Hintf("correct the address with `cairn honcho setup --url`")
}

// errorDetail returns the message of an error reply, whose "detail" is a string or a list of validation errors.
func errorDetail(reply []byte) string {
	var plain struct{ Detail string }
	if json.Unmarshal(reply, &plain) == nil {
		return plain.Detail
	}
	var faults []string
	for _, fault := range validationFaults(reply) {
		if len(fault.Loc) > 0 {
			fault.Msg = fmt.Sprintf("%s (%v)", fault.Msg, fault.Loc[len(fault.Loc)-1])
		}
		faults = append(faults, fault.Msg)
	}
	return strings.Join(faults, "; ")
}

// validationFault is one reason for a 422. Loc is the path to the value, such as ["body", "messages", 3, "content"].
type validationFault struct {
	Msg string
	Loc []any
}

func validationFaults(reply []byte) []validationFault {
	var listed struct{ Detail []validationFault }
	if json.Unmarshal(reply, &listed) != nil {
		return nil
	}
	return listed.Detail
}

// refusalError is the refusal of a batch because of some of its messages.
type refusalError struct {
	error
	reasons map[int]string // by index in the batch
}

func (e refusalError) Unwrap() error { return e.error }

// refusedMessages returns the reasons that a 422 gives against single messages of a batch, by index.
func refusedMessages(reply []byte) map[int]string {
	reasons := map[int]string{}
	for _, fault := range validationFaults(reply) {
		if len(fault.Loc) < 3 || fault.Loc[1] != "messages" {
			continue
		}
		if index, ok := fault.Loc[2].(float64); ok {
			reasons[int(index)] = fault.Msg
		}
	}
	return reasons
}
