package engine_test

import (
	"net/http/httptest"
	"testing"

	"mcptask/engine"
	"mcptask/internal/mcptest"
	"mcptask/internal/store/s3/s3test"
)

func TestEnginesOnASharedJournalSubmitOnce(t *testing.T) {
	bucket := httptest.NewServer(new(s3test.Bucket))
	defer bucket.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": bucket.URL, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "Hq4Zr8Wn2Yc6",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "",
	} {
		t.Setenv(name, value)
	}
	s := mcptest.Start(t, mcptest.Config{Style: mcptest.Modern})
	for range 2 {
		e, err := engine.Open(engine.Options{Server: s.URL, StateDir: t.TempDir(), Journal: "s3://" + s3test.Name})
		if err != nil {
			t.Fatal(err)
		}
		defer e.Close()
		if _, err := e.Run(t.Context(), engine.Call{Tool: "work", Key: "k"}); err != nil {
			t.Fatal(err)
		}
	}
	wantSubmissions(t, s, 1)
}
