package api

import (
	"compress/gzip"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// routePort serves SAP's XML-HTTP port past Huma, whose JSON neither its requests nor its faults are.
func routePort(rest huma.API, group *gin.RouterGroup) {
	op := operation("POST /idoc", "pushIDocs", "Take IDocs from SAP's XML-HTTP port")
	op.Description = "Plain or in a SOAP 1.1 envelope, and optionally with gzip. 200 means that the whole packet is stored durably, or was before. " +
		"Any other answer means that none of it is."
	text := map[string]*huma.MediaType{"text/xml": {Schema: &huma.Schema{Type: huma.TypeString}}}
	op.RequestBody = &huma.RequestBody{Required: true, Content: text}
	op.Responses = map[string]*huma.Response{"200": {Description: "Each IDoc's number, with the load that holds it.", Content: text}}
	rest.OpenAPI().AddOperation(&op)
	group.POST(op.Path, pushIDocs)
}

func pushIDocs(c *gin.Context) {
	ctx := c.Request.Context()
	pushed, err := pushPacket(ctx, c)
	soap := pushed.SOAP || c.Request.Header["Soapaction"] != nil
	switch {
	case err == nil:
		writeXML(c, http.StatusOK, soap, assignments(pushed))
	case !soap:
		refuse(c, err)
	default:
		// SOAP 1.1 has every fault answered with 500, but a hub that is only busy must still say when to come back.
		fault, code, status := shape.FaultOf(ctx, err), "Client", http.StatusInternalServerError
		if fault.Status >= status {
			code, status = "Server", fault.Status
		}
		adviseRetry(c.Writer.Header(), fault)
		writeXML(c, status, true, soapFault{Code: "SOAP-ENV:" + code, Text: fault.Message})
	}
}

func pushPacket(ctx context.Context, c *gin.Context) (_ hub.Pushed, err error) {
	var body io.ReadCloser = steadyBody{c.Request.Body, http.NewResponseController(c.Writer)}
	switch encoding := strings.ToLower(c.GetHeader("Content-Encoding")); {
	case c.Request.ContentLength > hub.MaxPacketBytes:
		return hub.Pushed{}, &http.MaxBytesError{Limit: hub.MaxPacketBytes}
	case encoding == "gzip":
		if body, err = gzip.NewReader(http.MaxBytesReader(c.Writer, body, hub.MaxPacketBytes)); err != nil {
			return hub.Pushed{}, unreadable(err)
		}
	case encoding != "" && encoding != "identity":
		return hub.Pushed{}, shape.Invalid("the body has the Content-Encoding %.20q; send it plain or with gzip", encoding)
	}
	return callerOf(ctx).PushIDocs(ctx, sentBytes{http.MaxBytesReader(c.Writer, body, hub.MaxPacketBytes)})
}

type idocResponse struct {
	XMLName xml.Name
	IDocs   []idocAssign `xml:"IdocAssign"`
}

type idocAssign struct {
	Number string `xml:"TransferId"`
	Load   string `xml:"DbId"`
}

type soapFault struct {
	XMLName xml.Name `xml:"SOAP-ENV:Fault"`
	Code    string   `xml:"faultcode"`
	Text    string   `xml:"faultstring"`
}

var notInName = regexp.MustCompile(`[^\w.-]|^[\d.-]`)

func assignments(pushed hub.Pushed) idocResponse {
	// SAP writes the slashes of a namespace as _-.
	root := notInName.ReplaceAllString(strings.ReplaceAll(pushed.Root, "/", "_-"), "_")
	response := idocResponse{XMLName: xml.Name{Space: "urn:sap-com:document:sap:idoc:soap:messages", Local: root + "Response"}}
	for _, idoc := range pushed.IDocs {
		response.IDocs = append(response.IDocs, idocAssign{idoc.Number, fmt.Sprintf("%016d", idoc.Load)})
	}
	return response
}

func writeXML[Body any](c *gin.Context, status int, soap bool, body Body) {
	text, _ := xml.Marshal(body) // Its types all have an XML form.
	if soap {
		text = fmt.Appendf(nil, `<SOAP-ENV:Envelope xmlns:SOAP-ENV="http://schemas.xmlsoap.org/soap/envelope/"><SOAP-ENV:Body>%s</SOAP-ENV:Body></SOAP-ENV:Envelope>`, text)
	}
	c.Data(status, "text/xml; charset=utf-8", append([]byte(xml.Header), text...))
}
