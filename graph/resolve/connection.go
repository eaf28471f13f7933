package resolve

import "github.com/nayose-mdm/nayose/api/shape"

// A Connection is a page as Relay has it.
type Connection[T any] struct {
	page shape.Page[T]
	// metres are the items' distances, in a list that is near a point.
	metres []float64
}

// An Edge is an item with the cursor that resumes after it.
type Edge[T any] struct {
	Cursor string
	Node   T
	Metres *float64
}

// PageInfo says how to go on from a page.
type PageInfo struct {
	HasNextPage, HasPreviousPage bool
	StartCursor, EndCursor       *string
}

func (c *Connection[T]) Nodes() []T { return c.page.Items }

func (c *Connection[T]) Edges() []*Edge[T] {
	edges := make([]*Edge[T], len(c.page.Items))
	for i, item := range c.page.Items {
		edges[i] = &Edge[T]{Cursor: c.page.Cursors[i], Node: item}
		if c.metres != nil {
			edges[i].Metres = &c.metres[i]
		}
	}
	return edges
}

func (c *Connection[T]) PageInfo() *PageInfo {
	info := &PageInfo{HasNextPage: c.page.More, EndCursor: shape.Optional(c.page.Next)}
	if len(c.page.Cursors) > 0 {
		info.StartCursor = &c.page.Cursors[0]
	}
	return info
}

func connect[From, To any](page shape.Page[From], convert func(From) To) *Connection[To] {
	return &Connection[To]{page: shape.With(page, shape.Each(page.Items, convert))}
}

// The schema's connections and edges.
type (
	DoubtConnection          = Connection[*Doubt]
	RecordConnection         = Records[Record]
	RecordEdge               = Edge[Record]
	MachineConnection        = Records[*Machine]
	MachineEdge              = Edge[*Machine]
	ProductConnection        = Records[*Product]
	ProductEdge              = Edge[*Product]
	RouteConnection          = Records[*Route]
	RouteEdge                = Edge[*Route]
	EventConnection          = Connection[*Event]
	EventEdge                = Edge[*Event]
	LoadConnection           = Connection[*Load]
	LoadEdge                 = Edge[*Load]
	QuarantinedRowConnection = Connection[*shape.QuarantinedRow]
	QuarantinedRowEdge       = Edge[*shape.QuarantinedRow]
	ActConnection            = Connection[*Act]
	ActEdge                  = Edge[*Act]
)
