package sample

import "slices"

// site is one address. No two sites share one.
type site struct {
	route               *route
	city, town          string
	chome, block, house int
	building            string
	name                string
	company             bool
	lat, lon            int
	commission          int // tenths of a percent
}

type spot struct{ floor, place int }

type model struct{ maker, number int }

func (m model) String() string { return makers[m.maker].modelLetter + modelNumbers[m.number] }

type machine struct {
	id        int
	model     model
	serial    int
	site      *site
	spot      spot
	installed day
	cost      int
	scrapped  bool
	// oldSite and oldSpot are where the host believes a moved machine to be.
	oldSite *site
	oldSpot spot

	host, sap entry
	field     [2]entry
}

// entry is one system's record of a machine. Its key is zero if there is none.
type entry struct {
	key int32
	// serial is what was typed: the machine's, one with two digits swapped, or placeholder.
	serial int32
	noSpot bool
}

const placeholder = -1

func (m *machine) entries() []*entry {
	return slices.DeleteFunc([]*entry{&m.host, &m.sap, &m.field[0], &m.field[1]}, func(e *entry) bool { return e.key == 0 })
}

// The floors above siteFloors are kept for the old spots of moved machines, so that those clash with no machine.
const (
	siteFloors      = 4
	machinesAtASite = 10
)

// fleet builds the machines.
type fleet struct {
	*world
	addresses, batches, hostKeys, sapKeys, fieldKeys numbers
	bySerial                                         map[int]model
	// lookalike gives some machines the serial of a stranger, two swapped digits away.
	lookalike map[int]int
}

func (w *world) addMachines() {
	f := fleet{
		world: w, addresses: w.numbers(0, 1<<31-1), batches: w.numbers(100_000, 999_999),
		hostKeys: w.numbers(100_000, 9_999_999), sapKeys: w.numbers(10_000_000, 19_999_999), fieldKeys: w.numbers(100_000, 9_999_999),
		bySerial: map[int]model{}, lookalike: map[int]int{},
	}
	w.machines = make([]machine, 0, w.options.Machines)
	for len(w.machines) < w.options.Machines {
		f.addSite()
	}
	for i := range w.machines {
		f.mistype(&w.machines[i])
	}
}

func (f *fleet) newSite() *site {
	s := &site{route: &f.routes[f.IntN(len(f.routes))], commission: 5 * f.between(16, 50)}
	b := s.route.branch
	for {
		address := b.office
		draw := func(n int) int {
			i := f.IntN(n)
			address = address*n + i
			return i
		}
		s.city, s.town = b.cities[draw(len(b.cities))], townPrefixes[draw(len(townPrefixes))]+towns[draw(len(towns))]
		s.chome, s.block, s.house = 1+draw(9), 1+draw(30), 1+draw(30)
		if f.addresses.take(address) {
			break
		}
	}
	s.lat, s.lon = b.lat+f.between(-4000, 4000), b.lon+f.between(-4000, 4000)
	s.building = pick(f.dice, surnames) + pick(f.dice, buildings)
	if s.company = f.percent(55); s.company {
		s.name = pick(f.dice, surnames) + pick(f.dice, trades)
	} else {
		s.name = s.town + pick(f.dice, facilities)
	}
	return s
}

// addSite adds neighbours: their serials differ in the last digit, and they often share a model and a date.
func (f *fleet) addSite() {
	m := machine{site: f.newSite()}
	f.buy(&m)
	var previous *machine
	if len(f.machines) > 0 {
		previous = &f.machines[len(f.machines)-1]
	}
	m.serial = f.firstSerial(&m, previous)
	spots := f.Perm(siteFloors * len(places))
	replaces := false
	for n := 0; n < machinesAtASite && len(f.machines) < f.options.Machines; n++ {
		m.id, m.oldSite = len(f.machines), nil
		if !replaces {
			m.spot = spot{1 + spots[n]/len(places), spots[n] % len(places)}
		}
		f.register(&m)
		if previous != nil && m.host.key != 0 && len(m.entries()) > 1 && f.percent(3) {
			m.oldSite, m.oldSpot = previous.site, spot{siteFloors + 1 + n, m.spot.place}
		}
		f.bySerial[m.serial] = m.model
		f.machines = append(f.machines, m)

		m.serial++
		if replaces = !replaces && f.percent(4); replaces {
			m.model.number = (m.model.number + f.between(1, len(modelNumbers)-1)) % len(modelNumbers)
			m.installed = day(f.between(int(m.installed), int(yearStart)))
		} else if f.percent(42) {
			return
		} else if f.percent(35) {
			f.buy(&m)
		}
	}
}

func (f *fleet) buy(m *machine) {
	m.model = model{f.IntN(len(makers)), f.IntN(len(modelNumbers))}
	m.installed = yearStart - day(f.IntN(13*365))
	m.cost = 1000 * f.between(350, 950)
}

// firstSerial starts a batch of ten. Now and then it is one slip of the fingers from the previous machine's serial.
func (f *fleet) firstSerial(m, previous *machine) int {
	if previous != nil && previous.serial%10 == 0 && f.percent(4) {
		if serial := swapDigits(previous.serial, f.between(1, 4)); f.batches.take(serial / 10) {
			m.model.maker = previous.model.maker
			f.lookalike[previous.id] = serial
			return serial
		}
	}
	return f.batches.next() * 10
}

// swapDigits swaps the digit at a place, counted from 0 on the right, with its left neighbour.
func swapDigits(n, place int) int {
	unit := 1
	for range place {
		unit *= 10
	}
	right, left := n/unit%10, n/unit/10%10
	return n + (right-left)*9*unit
}

// register enters a machine in some systems. The first two are in all, and the second is scrapped, so that every kind
// of line has a machine to stand on.
func (f *fleet) register(m *machine) {
	inHost := m.id < 2 || f.percent(80)
	inSAP := m.id < 2 || !inHost || f.percent(60)
	inField := m.id < 2 || f.percent(70)
	enter := func(present bool, keys numbers) entry {
		if !present {
			return entry{}
		}
		return entry{key: int32(keys.next()), serial: int32(m.serial)}
	}
	m.host, m.sap = enter(inHost, f.hostKeys), enter(inSAP, f.sapKeys)
	m.field = [2]entry{enter(inField, f.fieldKeys), enter(inField && f.percent(10), f.fieldKeys)}
	m.scrapped = m.id == 1 || m.id > 1 && inSAP && f.IntN(5000) < min(f.options.Days, 40)
}

// mistype spoils serials or leaves out spots, never both for one machine: its records stay linked by serial and model,
// or by address, spot and model. A moved machine keeps a clean serial at both its addresses.
func (f *fleet) mistype(m *machine) {
	entries := m.entries()
	spoilable := entries
	if m.oldSite != nil {
		spoilable = entries[2:]
	}
	spoilt := false
	for i, e := range spoilable {
		typed, blanks := m.serial, 28
		switch e {
		case &m.host:
			blanks = 15
		case &m.sap:
			blanks = 3
		}
		if stranger, ok := f.lookalike[m.id]; ok && i == 0 {
			typed = stranger
		} else if f.percent(blanks) {
			typed = placeholder
		} else if f.percent(2) {
			typed = swapDigits(m.serial, f.IntN(6))
		}
		// A stranger's serial with the stranger's model too could not be told from the stranger.
		if other, ok := f.bySerial[typed]; typed != m.serial && (!ok || other != m.model) {
			e.serial, spoilt = int32(typed), true
		}
	}
	for _, e := range entries {
		e.noSpot = !spoilt && f.percent(25)
	}
}
