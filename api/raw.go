package api

import (
	"context"
	"io"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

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
	return &huma.StreamResponse{Body: func(response huma.Context) {
		defer file.Close()
		c := humagin.Unwrap(response)
		// The first write sends the headers, even of an empty file.
		out := attachment{c, file.Name, asDelivered}
		_, err := out.Write(nil)
		if err == nil {
			_, err = io.Copy(out, file)
		}
		if err != nil {
			refuse(c, err)
		}
	}}, nil
}
