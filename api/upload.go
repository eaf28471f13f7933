package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const maxUploadBytes int64 = 8 << 30

type uploadInput struct {
	Feed    string `path:"feed"`
	Name    string `query:"name" doc:"The file's name, which gives its date. In a multipart body it replaces the part's."`
	Control string `query:"control" doc:"The text of its control file."`
	Time    string `query:"time" doc:"The source's time of the file, in place of the one in its name."`
	Wait    int    `query:"wait" default:"30" minimum:"0" maximum:"3600" doc:"The seconds to wait for the outcome."`

	c *gin.Context
}

// Resolve keeps the request, so that its body can be streamed.
func (in *uploadInput) Resolve(ctx huma.Context) []error {
	in.c = humagin.Unwrap(ctx)
	return nil
}

type uploadOutput struct {
	Status int
	Body   *shape.Load
}

func routeUpload(rest huma.API) {
	file := &huma.Schema{Type: huma.TypeString, Format: "binary"}
	op := operation("POST /feeds/{feed}/loads", "sendLoad", "Send a delivery")
	op.Description = "Any 2xx means that it is stored durably. A load that is refused gets 422 with the cause. Location names the load."
	handle(rest, answering[shape.Load](rest, op, map[int]string{
		http.StatusOK: "It had been applied before, and changed nothing.", http.StatusCreated: "Applied.", http.StatusAccepted: "Pending, or held for a person.",
	}), sendLoad)
	// Huma would read into memory a body that was described before the operation was registered.
	rest.OpenAPI().Paths[op.Path].Post.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{
		"application/octet-stream": {Schema: file},
		"multipart/form-data": {Schema: &huma.Schema{
			Type: huma.TypeObject, Properties: map[string]*huma.Schema{"file": file, "control": file}, Required: []string{"file"},
		}},
	}}
}

func sendLoad(ctx context.Context, caller *hub.Caller, in *uploadInput) (*uploadOutput, error) {
	upload, err := in.upload(ctx)
	if err != nil {
		return nil, err
	}
	load, err := caller.Send(ctx, upload)
	if err != nil {
		return nil, err
	}
	in.c.Header("Location", fmt.Sprintf("%s/loads/%d", basePath, load.ID))
	if load.Status == hub.Pending {
		if load, err = await(ctx, caller, load, time.Duration(in.Wait)*time.Second); err != nil {
			return nil, err
		}
	}
	out := &uploadOutput{http.StatusAccepted, shape.LoadOf(load)}
	switch {
	case load.Repeat:
		out.Status = http.StatusOK
	case load.Revision != 0:
		out.Status = http.StatusCreated
	case load.Status == hub.Refused, load.Status == hub.Discarded:
		return nil, shape.Invalid("%s is %s: %s", load.File, load.Status, load.Cause)
	}
	return out, nil
}

// await returns a load as it stands after at most the wait. It is applied whether or not the client stays.
func await(ctx context.Context, caller *hub.Caller, load *hub.Load, wait time.Duration) (*hub.Load, error) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	go func() {
		defer cancel()
		_, _ = caller.Await(waiting, load.ID) // A failure has raised its alert.
	}()
	<-waiting.Done()
	return caller.Load(ctx, load.ID)
}

func (in *uploadInput) upload(ctx context.Context) (u hub.Upload, err error) {
	request := in.c.Request
	if request.ContentLength > maxUploadBytes {
		return u, &http.MaxBytesError{Limit: maxUploadBytes}
	}
	u = hub.Upload{Feed: in.Feed, Name: in.Name, Control: in.Control, Pushed: true}
	if u.Time, err = viewing(ctx, func(v *hub.View) (time.Time, error) { return v.ParseTime(in.Time) }); err != nil {
		return u, err
	}
	request.Body = steadyBody{http.MaxBytesReader(in.c.Writer, request.Body, maxUploadBytes), http.NewResponseController(in.c.Writer)}
	if u.Body = (sentBytes{request.Body}); in.c.ContentType() == gin.MIMEMultipartPOSTForm {
		if err := readForm(request, &u); err != nil {
			return u, err
		}
	}
	switch {
	case u.Name != "":
	case u.Time.IsZero():
		u.Name = u.Feed
	default:
		u.Name = u.Feed + "_" + u.Time.Format("20060102T150405")
	}
	return u, nil
}

// readForm leaves an upload's Body at the start of the part named file.
func readForm(request *http.Request, u *hub.Upload) error {
	parts, err := request.MultipartReader()
	if err != nil {
		return unreadable(err)
	}
	f := &form{parts, u.Control}
	file, err := f.nextFile()
	if err != nil {
		return err
	}
	if file == nil {
		return shape.Invalid("the form has no part named file")
	}
	u.Name, u.Body, u.Trailer = cmp.Or(u.Name, file.FileName()), sentBytes{file}, f.trailer
	return nil
}

type form struct {
	parts   *multipart.Reader
	control string
}

// nextFile returns the next part named file, or nil at the end. It takes in a control text on the way.
func (f *form) nextFile() (*multipart.Part, error) {
	for {
		part, err := f.parts.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // A wrapped EOF is a form that was cut off.
			return nil, nil
		case err != nil:
			return nil, unreadable(err)
		case part.FormName() == "file":
			return part, nil
		case part.FormName() != "control":
			return nil, shape.Invalid("the form has a part named %q; it takes file and control", part.FormName())
		case f.control != "":
			return nil, shape.Invalid("the control text is given twice")
		}
		text, err := io.ReadAll(io.LimitReader(sentBytes{part}, hub.MaxControlBytes+1))
		if f.control = string(text); err != nil {
			return nil, err
		}
	}
}

func (f *form) trailer() (string, error) {
	another, err := f.nextFile()
	if another != nil {
		return "", shape.Invalid("the form has more than one file; send each by itself")
	}
	return f.control, err
}

func unreadable(err error) error {
	return shape.Invalid("the upload is cut off or malformed, and was not loaded; send it again: %w", err)
}

// sentBytes blames a failure to read on the client, so that it is told apart from a failure to store.
type sentBytes struct{ io.Reader }

func (b sentBytes) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unreadable(err)
	}
	return n, err
}

// A steadyBody fails when the client stalls. No deadline is left between reads, since it would end the wait that follows.
type steadyBody struct {
	io.ReadCloser
	connection *http.ResponseController
}

func (b steadyBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(maxStall)) // Only a writer with no connection has none.
	n, err := b.ReadCloser.Read(p)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		_ = b.connection.SetReadDeadline(time.Time{})
	}
	return n, err
}
