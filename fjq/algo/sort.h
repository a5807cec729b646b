/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_SORT_H
#define _FJQ_SORT_H

#include <linux/fjq.h>

struct fjq_completer *fjq_sort_create_integers(void *base, size_t num, size_t size, bool is_signed);

#endif /* _FJQ_SORT_H */
