package api

import (
	"net/http"
	"testing"

	"golang.org/x/text/encoding/japanese"
)

func TestAListOfReferencesIsTreatedAsEachOfThem(t *testing.T) {
	s := emptySite(t)
	admin := s.as("admin")
	send := func(feed, name, sheet string) {
		admin.send(feed, "name="+name, must(japanese.ShiftJIS.NewEncoder().String(sheet))).is(http.StatusCreated).has("quarantined", 0)
	}
	send("field_products", "products_20260101.csv", "商品ID,商品名,JAN,容量,温度帯\nA,水,,500,コールド\nB,茶,,500,ホット\n")
	send("field_lineups", "lineups_20260101.csv", "管理番号,開始日,商品ID\nV1,2026/1/1,A;B\nV2,2026/1/1,A;gone\n")
	admin.get("/quality/machine").says(`"attribute":"lineup","check":"dangling","checked":2,"passed":1,"examples":["V2"]`)

	id := admin.get("/crosswalk/machine/field/V2").at("id").String()
	pin := func(lineup string) answer {
		return admin.post("/acts", `{"kind": "pin", "entity": "machine", "ids": ["`+id+`"], "values": {"lineup": "`+lineup+`"}, "reason": "test"}`)
	}
	pin("field:A|crm:B").is(http.StatusUnprocessableEntity).says("no source")
	pin("field:A|field:B").is(http.StatusCreated)
	admin.post("/records/machine/match", `{"values": {"lineup": "field:A|B"}}`).is(http.StatusUnprocessableEntity).says("not a reference")

	s.editConfiguration("same: [host_number]", "same: [lineup]")
	admin.post("/configuration/plan", "").is(http.StatusUnprocessableEntity).says("cannot be compared")
}
