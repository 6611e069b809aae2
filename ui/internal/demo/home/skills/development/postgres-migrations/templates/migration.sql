-- +goose Up
-- Give up quickly, so that bookings never queue behind this.
SET LOCAL lock_timeout = '2s';

ALTER TABLE classes ADD COLUMN example text;

-- +goose Down
ALTER TABLE classes DROP COLUMN example;
