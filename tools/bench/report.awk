# SPDX-License-Identifier: GPL-2.0
# Usage: awk -v summary=FILE -f report.awk samples.csv figures
# Prints the table, and writes its numbers to FILE as CSV.

function trim(text) {
	gsub(/^ +| +$/, "", text)
	return text
}

# The formula's value in one round, or "" if a sample is missing.
function evaluate(formula, round,    words, count, i, stack, n, a, b) {
	count = split(formula, words, " ")
	for (i = 1; i <= count; i++) {
		if (words[i] ~ /,/) {
			if (!((words[i], round) in sample))
				return ""
			stack[++n] = sample[words[i], round]
		} else if (words[i] ~ /^[0-9]/) {
			stack[++n] = words[i] + 0
		} else {
			b = stack[n--]
			a = stack[n]
			stack[n] = words[i] == "/" ? a / b : words[i] == "-" ? a - b : a < b ? a : b
		}
	}
	return stack[1]
}

function show(x) {
	return sprintf(x >= 100 ? "%.0f" : x >= 10 ? "%.1f" : "%.2f", x)
}

function figure(line,    part, values, n, i, x, median, goal, verdict) {
	split(line, part, "|")
	for (n = 0; (x = evaluate(part[2], n + 1)) != ""; values[i + 1] = x) {
		for (i = n++; i && values[i] > x; i--)
			values[i + 1] = values[i]
	}
	if (!n)
		return
	median = (values[int((n + 1) / 2)] + values[int(n / 2) + 1]) / 2
	if (split(part[3], goal, " "))
		verdict = (goal[1] == "<=" ? median <= goal[2] : median >= goal[2]) ? "met" : "MISSED"
	if (heading != printed)
		printf "\n%s\n", printed = heading
	line = sprintf("  %-43s %7s  %-18s %-7s %s", trim(part[1]), show(median),
		       "(" show(values[1]) " to " show(values[n]) ")", trim(part[3]), verdict)
	sub(/ +$/, "", line)
	print line
	printf "\"%s\",\"%s\",%g,%g,%g,%d,%s,%s\n", heading, trim(part[1]), median, values[1],
	       values[n], n, trim(part[3]), verdict >summary
}

function end_section(    word, words, count, i, line) {
	count = split(each, words, " ")
	for (word = 1; word <= count; word++) {
		for (i = 1; i <= nr_lines; i++) {
			line = lines[i]
			if (each != "%")
				gsub(/%/, words[word], line)
			figure(line)
		}
	}
	nr_lines = 0
	each = "%"
}

BEGIN {
	printf "  %-43s %7s  %-18s %s\n", "", "median", "(spread)", "target"
	print "section,figure,median,least,greatest,rounds,target,verdict" >summary
}

FILENAME ~ /csv$/ {
	split($0, field, ",")
	name = field[1] "," field[2] "," field[3]
	sample[name, ++rounds[name]] = field[4] + 0
	next
}

/^= / { end_section(); heading = substr($0, 3) }
/^@ / { each = substr($0, 3) }
/^[^#].*\|/ { lines[++nr_lines] = $0 }
END { end_section() }
