-- +goose Up

-- A search term's newest IDs may lie in postings under its field's name and a plus sign, where no earlier format has any.
SELECT 1;
