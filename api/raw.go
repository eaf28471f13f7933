package api

import (
	"context"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeRawFiles(rest huma.API) {
	handle(rest, giving(operation("GET /loads/{id}/file", "getLoadFile", "Get a load's file as it was delivered"), asDelivered), getLoadFile)
}

func getLoadFile(ctx context.Context, caller *hub.Caller, in *LoadPath) (*huma.StreamResponse, error) {
	file, err := caller.RawFile(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return download(file.Name, asDelivered, func(w io.Writer) error {
		defer file.Close()
		_, err := io.Copy(w, file)
		return err
	}), nil
}
