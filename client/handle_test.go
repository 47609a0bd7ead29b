package client

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"
)

func TestAttachRefuses(t *testing.T) {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	c := New(Server{}, Options{})
	defer c.Close()
	for _, tc := range []struct {
		handle Handle
		kind   ErrorKind
		says   string
	}{
		{Handle{ID: "t", Resume: "not base64!"}, Usage, "damaged"},
		{Handle{ID: "t", Resume: encode(`{"v":1,"session":`)}, Usage, "damaged"},
		{Handle{ID: "t", Resume: encode(`{"v":999,"session":{}}`)}, Usage, "newer"},
		{Handle{ID: "t", Kind: KindCall}, OutcomeUnknown, "may have run"},
	} {
		_, err := c.Attach(tc.handle)
		if e, ok := errors.AsType[*Error](err); !ok || e.Kind != tc.kind || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("%+v: got %v, want an error of kind %s that says %q", tc.handle, err, tc.kind, tc.says)
		}
	}
}
