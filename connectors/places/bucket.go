package places

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/endpoint"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Bucket is a store of objects that speaks S3.
type Bucket struct {
	// s3://BUCKET or s3://BUCKET/PREFIX. file:///PATH lets a folder stand in for it.
	URL string `yaml:"url"`
	// The address of a store other than Amazon's. Plain http is for loopback only, unless plain_http is set.
	Endpoint string `yaml:"endpoint,omitempty"`
	// Allows http beyond loopback, where all that is sent travels unencrypted.
	PlainHTTP bool `yaml:"plain_http,omitempty"`
	// The region. Left out, it is that of AWS's own settings, or us-east-1.
	Region string `yaml:"region,omitempty"`
	// The ID of an access key. Left out, AWS's own settings or the machine's role sign in.
	AccessKey *connectors.Secret `yaml:"access_key,omitempty"`
	// That key's secret.
	SecretKey *connectors.Secret `yaml:"secret_key,omitempty"`
	// Whom to trust, and a client certificate.
	TLS *connectors.TLS `yaml:"tls,omitempty"`
}

func (b *Bucket) check() error {
	at, err := url.Parse(b.URL)
	switch {
	case err != nil || at.User != nil || at.RawQuery != "",
		(at.Scheme != "s3" || at.Host == "") && (at.Scheme != "file" || at.Host != "" || at.Path == ""):
		return model.At(errors.New("it must be s3://BUCKET/PREFIX or file:///PATH, with no user and no query"), "url")
	case (b.AccessKey == nil) != (b.SecretKey == nil):
		return errors.New("access_key and secret_key go together")
	case b.Endpoint == "":
		return nil
	}
	return model.At((&endpoint.Spec{URL: b.Endpoint, PlainHTTP: b.PlainHTTP}).Check(), "endpoint")
}

func (b *Bucket) open(ctx context.Context) (Place, error) {
	at, _ := url.Parse(b.URL) // It has been checked.
	if at.Scheme == "file" {
		// gocloud's own driver for folders never syncs.
		return folder(at.Path), nil
	}
	objects, err := b.Objects(ctx)
	if err != nil {
		return nil, err
	}
	return bucket{objects}, nil
}

// Objects returns the objects under a URL that starts with s3://. It asks nothing of the store yet.
func (b *Bucket) Objects(ctx context.Context) (*blob.Bucket, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	at, _ := url.Parse(b.URL) // It has been checked.
	id, err1 := b.AccessKey.Read()
	secret, err2 := b.SecretKey.Read()
	trust, err3 := b.TLS.Config()
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	options := []func(*config.LoadOptions) error{
		config.WithRegion(b.Region),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.TLSClientConfig, t.DialContext = trust, dialImpatiently
		})),
	}
	if id != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, secret, "")))
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		if o.Region, o.DisableLogOutputChecksumValidationSkipped = cmp.Or(o.Region, "us-east-1"), true; b.Endpoint != "" {
			// Not every other store knows Amazon's newer checksums.
			o.BaseEndpoint, o.UsePathStyle, o.RequestChecksumCalculation = &b.Endpoint, true, aws.RequestChecksumCalculationWhenRequired
		}
	})
	objects, err := s3blob.OpenBucket(ctx, client, at.Host, &s3blob.Options{RequestChecksumCalculation: client.Options().RequestChecksumCalculation})
	if err != nil {
		return nil, err
	}
	if prefix := strings.Trim(at.Path, "/"); prefix != "" {
		objects = blob.PrefixedBucket(objects, prefix+"/")
	}
	return objects, nil
}

// impatient is a connection that fails once nothing has passed either way for too long.
type impatient struct{ net.Conn }

func dialImpatiently(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatient{conn}, nil
}

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(patience))
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(patience))
	return c.Conn.Write(p)
}

type bucket struct{ objects *blob.Bucket }

// at runs an exchange about one name.
func (bucket) at(name string, exchange func() error) error {
	if _, err := within("", name); err != nil {
		return err
	}
	err := exchange()
	if gcerrors.Code(err) == gcerrors.NotFound {
		return fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return err
}

func (b bucket) List(ctx context.Context, folder string) (files []File, err error) {
	prefix := strings.TrimPrefix(folder+"/", "./")
	err = b.at(folder, func() error {
		for listing := b.objects.List(&blob.ListOptions{Prefix: prefix, Delimiter: "/"}); ; {
			object, err := listing.Next(ctx)
			if err != nil {
				return err
			}
			// Consoles stand an empty object in for a folder.
			if name := strings.TrimSuffix(object.Key, "/"); object.Key != prefix {
				files = append(files, objectFile(name, object.IsDir, object.Size, object.ModTime, object.MD5))
			}
		}
	})
	if err == io.EOF { //nolint:errorlint // A broken line gives an error that wraps it.
		return files, nil
	}
	return nil, err
}

// objectFile drops the fraction of a second, which a listing has and an object's header has not.
func objectFile(name string, folder bool, size int64, modified time.Time, sum []byte) File {
	return File{Name: name, Folder: folder, Size: size, Modified: modified.Truncate(time.Second), Version: fmt.Sprintf("%x", sum)}
}

func (b bucket) Stat(ctx context.Context, name string) (file File, err error) {
	err = b.at(name, func() error {
		object, err := b.objects.Attributes(ctx, name)
		if err == nil {
			file = objectFile(name, false, object.Size, object.ModTime, object.MD5)
		}
		return err
	})
	return file, err
}

func (b bucket) Read(ctx context.Context, name string) (content io.ReadCloser, err error) {
	err = b.at(name, func() (err error) {
		content, err = b.objects.NewReader(ctx, name, nil)
		return err
	})
	return content, err
}

func (b bucket) Put(ctx context.Context, name string, content io.Reader) error {
	return b.at(name, func() error {
		// An upload is abandoned if its context ends before it is closed.
		ctx, abandon := context.WithCancel(ctx)
		defer abandon()
		out, err := b.objects.NewWriter(ctx, name, &blob.WriterOptions{ContentType: "application/octet-stream"})
		if err != nil {
			return err
		}
		if _, err = io.Copy(struct{ io.Writer }{out}, content); err != nil {
			abandon()
		}
		return cmp.Or(err, out.Close())
	})
}

func (b bucket) Move(ctx context.Context, from, to string) error {
	if _, err := within("", to); err != nil {
		return err
	}
	if err := b.at(from, func() error { return b.objects.Copy(ctx, to, from, &blob.CopyOptions{BeforeCopy: escapeSpaces}) }); err != nil {
		return err
	}
	return b.Remove(ctx, from)
}

// escapeSpaces mends the name of a copy's source, in which gocloud writes a space as a plus. MinIO takes that literally.
func escapeSpaces(as func(any) bool) error {
	if input := (*s3.CopyObjectInput)(nil); as(&input) {
		input.CopySource = aws.String(strings.ReplaceAll(*input.CopySource, "+", "%20"))
	}
	return nil
}

func (b bucket) Remove(ctx context.Context, name string) error {
	return b.at(name, func() error { return b.objects.Delete(ctx, name) })
}

func (b bucket) Close() error { return b.objects.Close() }
