// Package s3test is a bucket in memory that misbehaves on request. It is for the
// faults that a real store cannot be made to show; test/stores runs MinIO.
package s3test

import (
	"context"
	"crypto/md5"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"mcptask/internal/store/s3"
)

// Name is the bucket's name.
const Name = "bucket"

// pageSize is small, so that every test of a list turns pages.
const pageSize = 3

// A Bucket answers path-style requests, and checks no signature. Its zero value is empty.
type Bucket struct {
	// Ignored names a condition's header that is accepted and has no effect.
	Ignored string

	mu      sync.Mutex
	objects map[string][]byte
}

// A Network carries one request to a bucket by calling deliver. It may instead
// return an error or a reply of its own, before or after that, or take its time.
type Network func(request *http.Request, deliver func() *http.Response) (*http.Response, error)

// ErrCut is what a [Network] returns for a broken connection.
var ErrCut = errors.New("the connection was cut")

// Connect returns one process's backend, which uses no socket. A nil network has no faults.
func (b *Bucket) Connect(network Network) *s3.Backend {
	transport := roundTripper(func(request *http.Request) (*http.Response, error) {
		deliver := func() *http.Response {
			copied := request.Clone(context.Background())
			copied.Body, _ = request.GetBody() // each delivery reads the body anew
			recorder := httptest.NewRecorder()
			b.ServeHTTP(recorder, copied)
			return recorder.Result()
		}
		if err := request.Context().Err(); err != nil {
			return nil, err
		}
		if network == nil {
			return deliver(), nil
		}
		return network(request, deliver)
	})
	keys := func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "Zq7Lw2Xv9Kp4"}, nil
	}
	return s3.New(s3.Settings{
		Bucket: Name, BucketURL: "http://127.0.0.1/" + Name, Region: "us-east-1",
		Client: &http.Client{Transport: transport}, Credentials: aws.CredentialsProviderFunc(keys),
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// Refusal returns an error reply of S3.
func Refusal(status int, code string) *http.Response {
	recorder := httptest.NewRecorder()
	Refuse(recorder, status, code)
	return recorder.Result()
}

// Refuse writes an error reply of S3.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

// Objects returns what the bucket holds, by key.
func (b *Bucket) Objects() map[string][]byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.objects)
}

// Set writes an object, or with nil data removes it.
func (b *Bucket) Set(key string, data []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.set(key, data)
}

func (b *Bucket) set(key string, data []byte) {
	if b.objects == nil {
		b.objects = map[string][]byte{}
	}
	b.objects[key] = data
	if data == nil {
		delete(b.objects, key)
	}
}

func (b *Bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key, isOurs := strings.CutPrefix(r.URL.Path, "/"+Name+"/")
	body, err := io.ReadAll(r.Body)
	b.mu.Lock()
	defer b.mu.Unlock()
	old, exists := b.objects[key]
	condition := func(header string) string {
		if header == b.Ignored {
			return ""
		}
		return r.Header.Get(header)
	}
	switch {
	case err != nil:
		Refuse(w, http.StatusBadRequest, "IncompleteBody")
	case !isOurs:
		Refuse(w, http.StatusNotFound, "NoSuchBucket")
	case key == "":
		b.list(w, r)
	case r.Method == http.MethodDelete:
		b.set(key, nil)
		w.WriteHeader(http.StatusNoContent)
	case !exists && (r.Method == http.MethodGet || condition("If-Match") != ""):
		Refuse(w, http.StatusNotFound, "NoSuchKey")
	case r.Method == http.MethodGet:
		w.Header().Set("ETag", etag(old))
		_, _ = w.Write(old)
	case exists && condition("If-None-Match") == "*", condition("If-Match") != "" && condition("If-Match") != etag(old):
		Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
	default:
		b.set(key, body)
		w.Header().Set("ETag", etag(body))
	}
}

func etag(data []byte) string { return fmt.Sprintf(`"%x"`, md5.Sum(data)) }

func (b *Bucket) list(w http.ResponseWriter, r *http.Request) {
	type entry struct {
		Key, Prefix string
		Size        int
	}
	var page struct {
		XMLName                  xml.Name `xml:"ListBucketResult"`
		Contents, CommonPrefixes []entry
		IsTruncated              bool
		NextContinuationToken    string
	}
	query := r.URL.Query()
	prefix, last := query.Get("prefix"), query.Get("continuation-token")
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		rest, matches := strings.CutPrefix(key, prefix)
		folder, _, isFolder := strings.Cut(rest, "/")
		isFolder = isFolder && query.Has("delimiter")
		if isFolder {
			key = prefix + folder + "/"
		}
		if !matches || key <= last {
			continue
		}
		if len(page.Contents)+len(page.CommonPrefixes) == pageSize {
			page.IsTruncated, page.NextContinuationToken = true, last
			break
		}
		if isFolder {
			page.CommonPrefixes = append(page.CommonPrefixes, entry{Prefix: key})
		} else {
			page.Contents = append(page.Contents, entry{Key: key, Size: len(b.objects[key])})
		}
		last = key
	}
	_ = xml.NewEncoder(w).Encode(page)
}
