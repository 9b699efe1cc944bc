BEGIN;
CREATE TABLE BATCH_CHECKPOINT (
    TOKEN VARCHAR(32) NOT NULL PRIMARY KEY,
    STEP_EXECUTION_ID INTEGER NOT NULL,
    COMMITS INTEGER NOT NULL,
    CONTEXT TEXT NOT NULL
);
CREATE TABLE invoices (
            id INTEGER PRIMARY KEY,
            customer TEXT NOT NULL,
            email TEXT NOT NULL,
            country TEXT NOT NULL,
            amount_cents BIGINT NOT NULL,
            created_at TEXT NOT NULL,
            note TEXT NOT NULL,
            tax_cents BIGINT NOT NULL
        );
INSERT INTO BATCH_CHECKPOINT VALUES ('357948b17d83c5c633e878b5760256bf', 6, 1, '{"step":6,"state":{"token":"357948b17d83c5c633e878b5760256bf","commits":1,"elsewhere":true,"position":10,"skips":0,"totals":{"read":10,"filter":1,"write":9,"commit":1,"rollback":0,"read_skip":0,"process_skip":0,"write_skip":0},"progress":0.5089707271010387,"reader":{"by":"CsvReader","at":{"consumed":{"checksum":2890780435,"length":538},"format":"CSV","records":10}},"writer":{"by":"TableWriter","at":null}},"counts":{"read":10,"filter":1,"write":9,"commit":1,"rollback":0,"read_skip":0,"process_skip":0,"write_skip":0},"skips":[]}');
INSERT INTO invoices VALUES (1, 'ITŌ 1', '1@example.com', 'JP', 101, '2027-01-02', 'a, b', 8);
INSERT INTO invoices VALUES (2, 'ITŌ 2', '2@example.com', 'JP', 202, '2027-01-02', 'a, b', 16);
INSERT INTO invoices VALUES (3, 'ITŌ 3', '3@example.com', 'JP', 303, '2027-01-02', 'a, b', 24);
INSERT INTO invoices VALUES (4, 'ITŌ 4', '4@example.com', 'JP', 404, '2027-01-02', 'a, b', 32);
INSERT INTO invoices VALUES (5, 'ITŌ 5', '5@example.com', 'JP', 505, '2027-01-02', 'a, b', 40);
INSERT INTO invoices VALUES (6, 'ITŌ 6', '6@example.com', 'JP', 606, '2027-01-02', 'a, b', 48);
INSERT INTO invoices VALUES (8, 'ITŌ 8', '8@example.com', 'JP', 801, '2027-01-02', 'a, b', 64);
INSERT INTO invoices VALUES (9, 'ITŌ 9', '9@example.com', 'JP', 902, '2027-01-02', 'a, b', 72);
INSERT INTO invoices VALUES (10, 'ITŌ 10', '10@example.com', 'JP', 1003, '2027-01-02', 'a, b', 80);
COMMIT;
