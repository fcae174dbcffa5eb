BEGIN { FS = "\t" }
{
  print "LongValueSum:sum:" $1 "\t" int($2)
  print "LongValueMax:max " $1 "\t" int($2)
  print "LongValueMin:min " $1 "\t" int($2)
  print "DoubleValueSum:real " $1 "\t" int($2) / 4
  print "DoubleValueSum:large " $1 "\t" int($2) "e6"
  print "StringValueMax:last " $1 "\t" $3
  print "StringValueMin:first " $1 "\t" $3
  print "UniqValueCount:distinct " $1 "\t" $3
  print "ValueHistogram:spread " $1 "\t" $3
}
