BEGIN { FS = "\t" }
NR > 1 && ($1 "") != key { print key "\t" total; total = 0 }
{ key = $1 ""; total += $2 }
END { if (NR > 0) print key "\t" total }
