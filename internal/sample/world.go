package sample

import "fmt"

// world is what is really there. Each system's files are a flawed view of it.
type world struct {
	dice
	calendar
	options  Options
	routes   []route
	products []product
	machines []machine
	// unknownCode is a product code that no master holds.
	unknownCode int
}

type route struct {
	id, number    int
	branch        *branch
	sapKey, field string
}

func (r *route) hostKey() int { return r.branch.office*1000 + r.number }
func (r *route) name() string { return fmt.Sprintf("%s第%dルート", r.branch.name, r.number) }

func newWorld(o Options) *world {
	w := &world{dice: newDice(o.Seed, 0), calendar: newCalendar(o.Days), options: o}
	w.addRoutes()
	w.addProducts()
	w.addMachines()
	return w
}

func (w *world) addRoutes() {
	const machinesARoute = 70
	sapKeys, fieldKeys := w.numbers(10_000, 99_999), w.numbers(0x1000_0000, 0x7FFF_FFFF)
	for i := range branches {
		for n := range min(max(w.options.Machines/machinesARoute/len(branches), 2), 999) {
			w.routes = append(w.routes, route{
				id: len(w.routes), number: n + 1, branch: &branches[i],
				sapKey: fmt.Sprintf("R%d", sapKeys.next()), field: fmt.Sprintf("F%X", fieldKeys.next()),
			})
		}
	}
}
