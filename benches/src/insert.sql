INSERT INTO invoices VALUES (:id, :customer, :email, :country, :amount_cents, :created_at, :note, :tax_cents)
