package blob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	cloud "gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/domain/model"
)

// ErrBucket is in the error of a bucket that failed, as opposed to one that said a blob is absent.
var ErrBucket = errors.New("the bucket failed")

// A bucket holds blobs in S3. Its requests need no context to end: a connection that falls silent fails by itself.
type bucket struct {
	// url has the bucket and the prefix alone.
	url     string
	objects *cloud.Bucket
	cache   *cache
}

var bucketParameters = []string{"endpoint", "region", "plain_http", "cache_mb"}

// InBucket returns the folder with its blobs at s3://BUCKET/PREFIX?PARAMETERS. It signs in by AWS's own settings.
func (f Folder) InBucket(ctx context.Context, address string) (Folder, error) {
	at, err := url.Parse(address)
	if err != nil || at.Scheme != "s3" || at.Host == "" || at.User != nil {
		return f, errors.New("the blobs' URL must be s3://BUCKET/PREFIX, with no user; keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS's files")
	}
	query, err := url.ParseQuery(at.RawQuery)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(bucketParameters, name) {
			err = model.Unknown("parameter", name, bucketParameters)
		}
	}
	plain, plainErr := strconv.ParseBool(cmp.Or(query.Get("plain_http"), "false"))
	megabytes, sizeErr := strconv.ParseUint(cmp.Or(query.Get("cache_mb"), "8192"), 10, 32)
	if plainErr != nil || sizeErr != nil {
		err = errors.New("plain_http must be true or false, and cache_mb a whole number")
	}
	b := &bucket{url: "s3://" + path.Join(at.Host, at.Path), cache: &cache{root: disk(f.Root), most: int64(megabytes) << 20}}
	if err == nil {
		b.objects, err = (&places.Bucket{URL: b.url, Endpoint: query.Get("endpoint"), Region: query.Get("region"), PlainHTTP: plain}).Objects(ctx)
	}
	if err != nil {
		return f, fmt.Errorf("the blobs' URL: %w", err)
	}
	f.shelf = b
	return f, mkdir(b.cache.root.path(cacheFolder))
}

// Bucket returns the URL, with no parameters, of the blobs' bucket and prefix. It is blank if they are in the folder.
func (f Folder) Bucket() string {
	if b, is := f.shelf.(*bucket); is {
		return b.url
	}
	return ""
}

func (b *bucket) path(key string) string { return b.url + "/" + key }

func (b *bucket) failure(op, key string, err error) error {
	switch {
	case err == nil:
		return nil
	case gcerrors.Code(err) == gcerrors.NotFound && op != "store" && !strings.Contains(err.Error(), "NoSuchBucket"):
		err = fs.ErrNotExist
	default:
		// The cause is not wrapped, so that no reader takes a connection's end for the end of a file.
		err = fmt.Errorf("%w: %s", ErrBucket, err.Error())
	}
	return &fs.PathError{Op: op, Path: b.path(key), Err: err}
}

func (b *bucket) take(out *trickle, key string) error {
	size, err := out.file.Seek(0, io.SeekEnd)
	if err := cmp.Or(err, out.wait()); err != nil {
		return err
	}
	// An upload has at most 10,000 parts.
	options := &cloud.WriterOptions{ContentType: "application/octet-stream", BufferSize: int(max(8<<20, size/9000))}
	if err := b.objects.Upload(context.Background(), key, io.NewSectionReader(out.file, 0, size), options); err != nil {
		return b.failure("store", key, err)
	}
	if path.Ext(key) == ".parquet" {
		b.cache.add(b.path(key), out.file, size)
	}
	return nil
}

// download returns a new file of the scratch folder, and its size.
func (b *bucket) download(ctx context.Context, key string) (*os.File, int64, error) {
	in, err := b.objects.NewReader(ctx, key, nil)
	if err != nil {
		return nil, 0, b.failure("open", key, err)
	}
	defer in.Close()
	file, err := os.CreateTemp(b.cache.root.path(ScratchFolder), "")
	if err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(file, in)
	if err == nil {
		return file, size, nil
	}
	_, _ = file.Close(), os.Remove(file.Name())
	if !errors.As(err, new(*fs.PathError)) {
		err = b.failure("read", key, err)
	}
	return nil, 0, err
}

// get fetches a whole blob at once, so that a slow reader holds no connection and can seek.
func (b *bucket) get(key string) (*Raw, error) {
	file, size, err := b.download(context.Background(), key)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // It lasts while it is open.
	return &Raw{SectionReader: io.NewSectionReader(file, 0, size), Closer: file}, nil
}

func (b *bucket) peek(key string) (*Raw, error) {
	entry, err := b.stat(key)
	if err != nil {
		return nil, err
	}
	return &Raw{SectionReader: io.NewSectionReader(ranges{b, key}, 0, entry.Size), Closer: io.NopCloser(nil)}, nil
}

// ranges reads a blob within its size.
type ranges struct {
	*bucket
	key string
}

func (r ranges) ReadAt(p []byte, offset int64) (n int, err error) {
	in, err := r.objects.NewRangeReader(context.Background(), r.key, offset, int64(len(p)), nil)
	if err == nil {
		defer in.Close()
		n, err = io.ReadFull(in, p)
	}
	return n, r.failure("read", r.key, err)
}

func (b *bucket) stat(key string) (Entry, error) {
	found, err := b.objects.Attributes(context.Background(), key)
	if err != nil {
		return Entry{}, b.failure("stat", key, err)
	}
	return Entry{key, found.Size, found.ModTime}, nil
}

func (b *bucket) list(ctx context.Context, folder string, take func(Entry) error) error {
	for listing := b.objects.List(&cloud.ListOptions{Prefix: strings.TrimPrefix(folder+"/", "./")}); ; {
		found, err := listing.Next(ctx)
		switch {
		case err == io.EOF: //nolint:errorlint // A broken line gives an error that wraps it.
			return nil
		case err != nil:
			return b.failure("list", folder, err)
		case strings.HasSuffix(found.Key, "/"): // Some stores show their folders.
			continue
		}
		if err := take(Entry{found.Key, found.Size, found.ModTime}); err != nil {
			return err
		}
	}
}

func (b *bucket) remove(key string) {
	_ = b.objects.Delete(context.Background(), key)
	b.cache.root.remove(cachedKey(b.path(key)))
}

func (b *bucket) local(ctx context.Context, key, scratch string) (string, error) {
	return b.cache.pin(b.path(key), scratch, func() (*os.File, int64, error) { return b.download(ctx, key) })
}
