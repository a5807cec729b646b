# SPDX-License-Identifier: GPL-2.0
# Usage: awk -v summary=FILE -f report.awk samples.csv figures
# Prints the table, and writes its numbers to FILE as CSV.

function trim(text) {
	gsub(/^ +| +$/, "", text)
	return text
}

# The formula's value in one round, or "" if a sample is missing.
function evaluate(formula, round,    terms, count, i, stack, n, a, b) {
	count = split(formula, terms, " ")
	for (i = 1; i <= count; i++) {
		if (terms[i] ~ /,/) {
			if (!((terms[i], round) in sample))
				return ""
			stack[++n] = sample[terms[i], round]
		} else if (terms[i] ~ /^[0-9]/) {
			stack[++n] = terms[i] + 0
		} else {
			b = stack[n--]
			a = stack[n]
			stack[n] = terms[i] == "/" ? a / b : terms[i] == "-" ? a - b : a < b ? a : b
		}
	}
	return stack[1]
}

function show(x) {
	return sprintf(x >= 100 ? "%.0f" : x >= 10 ? "%.1f" : "%.2f", x)
}

# "met", "MISSED", or "" if the target has no number.
function judge(x, target,    goal) {
	if (split(target, goal, " ") < 2)
		return ""
	return (goal[1] == "<=" ? x <= goal[2] + 0 : x >= goal[2] + 0) ? "met" : "MISSED"
}

# Add x to the n sorted values.
function insert(values, n, x) {
	for (; n && values[n] > x; n--)
		values[n + 1] = values[n]
	values[n + 1] = x
}

function median(values, n) {
	return (values[int((n + 1) / 2)] + values[int(n / 2) + 1]) / 2
}

# Sort the formula's value in each round into values, and return how many there are.
function gather(formula, values,    n, x) {
	for (n = 0; (x = evaluate(formula, n + 1)) != ""; n++)
		insert(values, n, x)
	return n
}

function record(title, x, least, greatest, n, target) {
	printf "\"%s\",\"%s\",%g,%g,%g,%d,%s,%s\n", heading, title, x, least, greatest, n,
	       target ~ /[0-9]/ ? target : "", judge(x, target) >summary
}

function put(line) {
	if (heading != printed)
		printf "\n%s\n", printed = heading
	sub(/ +$/, "", line)
	print line
}

function put_figure(title, x, note, target) {
	put(sprintf("  %-43s %7s  %-18s %-7s %s", title, show(x), "(" note ")",
		    target ~ /[0-9]/ ? target : "", judge(x, target)))
}

function figure(line,    part, values, n) {
	split(line, part, "|")
	if (!(n = gather(part[2], values)))
		return
	put_figure(trim(part[1]), median(values, n), show(values[1]) " to " show(values[n]),
		   trim(part[3]))
	record(trim(part[1]), median(values, n), values[1], values[n], n, trim(part[3]))
}

function for_word(line, word) {
	gsub(/%/, word, line)
	return line
}

# Print a grid's column as its worst case and its median case, and add its cells to row[].
function column(line, row,    part, title, target, i, values, n, x, cases, count, worst, who) {
	split(line, part, "|")
	title = trim(substr(part[1], 2))
	target = trim(part[3])
	for (i = 1; i <= nr_words; i++) {
		if (!(n = gather(for_word(part[2], words[i]), values)))
			continue
		x = median(values, n)
		record(words[i] ": " title, x, values[1], values[n], n, target)
		row[i] = row[i] sprintf("%9s%1s", show(x), judge(x, target) == "MISSED" ? "!" : "")
		if (!count || (target ~ /^<=/ ? x > worst : x < worst)) {
			worst = x
			who = words[i]
		}
		insert(cases, count++, x)
	}
	if (!count)
		return
	row[0] = row[0] sprintf("%9s ", title)
	put_figure(title ": the worst case", worst, who, target)
	put_figure(title ": the median case", median(cases, count),
		   show(cases[1]) " to " show(cases[count]), "")
	record(title ": the worst case", worst, cases[1], cases[count], count, target)
	record(title ": the median case", median(cases, count), cases[1], cases[count], count, "")
}

function end_section(    word, i, row) {
	for (word = 1; word <= (nr_words ? nr_words : 1); word++) {
		for (i = 1; i <= nr_lines; i++) {
			if (lines[i] !~ /^\+/)
				figure(nr_words ? for_word(lines[i], words[word]) : lines[i])
		}
	}
	for (i = 1; i <= nr_lines; i++) {
		if (lines[i] ~ /^\+/)
			column(lines[i], row)
	}
	for (i = 0; i <= nr_words; i++) {
		if (i in row)
			put(sprintf("    %-21s%s", i ? words[i] : "! is a miss", row[i]))
	}
	nr_lines = nr_words = 0
}

# Follow each of the words so far with each of this line's.
function multiply_words(    i, j, n, product) {
	for (i = 1; i <= (nr_words ? nr_words : 1); i++) {
		for (j = 2; j <= NF; j++)
			product[++n] = nr_words ? words[i] "-" $j : $j
	}
	for (nr_words = 0; nr_words < n; nr_words++)
		words[nr_words + 1] = product[nr_words + 1]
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

/\\$/ {
	while (sub(/\\$/, "") && (getline more) > 0)
		$0 = $0 more
}

/^= / { end_section(); heading = substr($0, 3) }
/^@ / { multiply_words() }
/^[^#].*\|/ { lines[++nr_lines] = $0 }
END { end_section() }
