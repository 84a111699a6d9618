encryption:
  database_key: ${DB_ENCRYPTION_KEY:} # encrypts the SQLite database at the next start; without it, nothing can be read
  backup_key: ${BACKUP_ENCRYPTION_KEY:} # for archives; empty: the database's key
