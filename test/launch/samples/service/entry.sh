export DATABASE="$DATABASE-primary"
exec "$@"
