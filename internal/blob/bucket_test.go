package blob_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func put(f blob.Folder, key string, content []byte) error {
	return f.Put(func(out io.Writer) (string, error) {
		_, err := out.Write(content)
		return key, err
	})
}

func inBucket(t *testing.T, url string) blob.Folder {
	return must(must(blob.Open(testdb.Folder(t))).InBucket(t.Context(), url))
}

func TestAFolderAndABucketBehaveAlike(t *testing.T) {
	for name, open := range map[string]func(*testing.T) blob.Folder{
		"folder": func(t *testing.T) blob.Folder { return must(blob.Open(testdb.Folder(t))) },
		"bucket": func(t *testing.T) blob.Folder { return inBucket(t, testdb.Bucket(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t)
			// The last is uploaded in parts.
			blobs := map[string][]byte{"a/day=1/empty": {}, "a/small": []byte("small"), "ab/large": bytes.Repeat([]byte("0123456"), 1300_000)}
			for key, content := range blobs {
				must(0, errors.Join(put(f, key, []byte("earlier")), put(f, key, content)))
				for _, read := range []func(string) (*blob.Raw, error){f.Get, f.Peek} {
					file, got := must(read(key)), make([]byte, len(content))
					if n, _ := file.ReadAt(got, 0); n != len(content) || file.Size() != int64(n) || !bytes.Equal(got, content) || file.Close() != nil {
						t.Errorf("%s comes back changed", key)
					}
				}
			}
			if f.Put(func(io.Writer) (string, error) { return "a/failed", io.ErrShortWrite }) == nil {
				t.Error("a failed write is stored")
			}
			var listed []string
			for _, folder := range []string{"a", "none"} {
				must(0, f.List(t.Context(), folder, func(e blob.Entry) error {
					listed = append(listed, fmt.Sprint(e.Key, " ", e.Size))
					return nil
				}))
			}
			if slices.Sort(listed); !slices.Equal(listed, []string{"a/day=1/empty 0", "a/small 5"}) {
				t.Errorf("listed are %q", listed)
			}
			f.Remove("a/small")
			if _, err := f.Get("a/small"); !errors.Is(err, fs.ErrNotExist) || f.Has("a/small") || !f.Has("ab/large") {
				t.Errorf("a removed blob gives %v", err)
			}
			if left := must(os.ReadDir(f.Scratch(""))); len(left) > 0 {
				t.Errorf("the scratch holds %v", left)
			}
		})
	}
}

func TestEvictionBoundsTheCacheAndSparesReaders(t *testing.T) {
	url := testdb.Bucket(t) + "&cache_mb=1"
	writer, reader := inBucket(t, url), inBucket(t, url)
	content := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 300<<10) }
	var paths []string
	for i := range 8 {
		key := fmt.Sprint(i, ".parquet")
		must(0, put(writer, key, content(i)))
		paths = append(paths, must(reader.Local(t.Context(), key, reader.Scratch("session"))))
	}
	for i, path := range paths {
		if !bytes.Equal(must(os.ReadFile(path)), content(i)) {
			t.Errorf("blob %d has changed under its reader", i)
		}
	}
	for _, f := range []blob.Folder{writer, reader} {
		if cached := must(os.ReadDir(filepath.Join(f.Root, "cache"))); len(cached) != 3 {
			t.Errorf("a megabyte holds %d blobs of 300 kB", len(cached))
		}
	}
}

func TestAFailingBucketIsNotAnAbsentBlob(t *testing.T) {
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1"} {
		t.Setenv(name, value)
	}
	for name, answer := range map[string]http.HandlerFunc{
		"down":    func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"hung up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"gone": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<Error><Code>NoSuchBucket</Code></Error>", http.StatusNotFound)
		},
		"cut off": func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "the start")
		},
	} {
		server := httptest.NewServer(answer)
		defer server.Close()
		f := inBucket(t, "s3://bucket/hub?endpoint="+server.URL)
		_, _, keepErr := f.Keep(strings.NewReader("delivery"), false)
		_, openErr := f.OpenRaw(strings.Repeat("0", 64))
		listErr := f.List(t.Context(), "raw", func(blob.Entry) error { return nil })
		for _, err := range []error{keepErr, openErr, listErr} {
			// An *fs.PathError is what the applier takes for the hub's fault.
			if !errors.Is(err, blob.ErrBucket) || errors.Is(err, fs.ErrNotExist) || !errors.As(err, new(*fs.PathError)) {
				t.Errorf("a bucket that is %s gives %v", name, err)
			}
		}
	}
}

func TestABadURLIsExplained(t *testing.T) {
	for url, want := range map[string]string{
		"/some/folder":                           "s3://BUCKET/PREFIX",
		"s3://id:hunter2@bucket":                 "AWS_ACCESS_KEY_ID",
		"s3://bucket?endpont=x":                  "endpoint",
		"s3://bucket?cache_mb=8GB":               "whole number",
		"s3://bucket?endpoint=http://s3.invalid": "plain_http",
	} {
		_, err := must(blob.Open(t.TempDir())).InBucket(t.Context(), url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", url, err)
		}
	}
}
