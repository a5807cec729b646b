// SPDX-License-Identifier: MIT
/* Print the fs-verity digest of a string.  cc digest.c $(pkg-config --cflags --libs libfjq) */

#include <libfjq.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	const char *text = argc > 1 ? argv[1] : "";
	struct fjq_request request;
	int device = fjq_open(), err;

	if (device < 0) {
		fprintf(stderr, "%s\n", fjq_open_error(device));
		return 1;
	}
	fjq_request_init(&request, "verity");
	fjq_request_memory(&request, FJQ_VERITY_DATA, text, strlen(text));
	err = fjq_run(device, &request);
	if (err) {
		fprintf(stderr, "%s\n", fjq_result_error(&request.result, err));
		return 1;
	}
	for (unsigned int i = 0; i < request.result.data_len; i++)
		printf("%02x", request.result.data[i]);
	putchar('\n');
	return 0;
}
