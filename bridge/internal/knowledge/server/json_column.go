package server

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
)

// asJSON writes a value to a column as JSON, or reads one through a pointer.
type asJSON struct{ value any }

// Value implements driver.Valuer.
func (j asJSON) Value() (driver.Value, error) { return json.Marshal(j.value) }

// Scan implements sql.Scanner.
func (j asJSON) Scan(stored any) error {
	document, ok := stored.([]byte)
	if !ok {
		return fmt.Errorf("a column holds %T instead of JSON", stored)
	}
	return json.Unmarshal(document, j.value)
}
