"""`siamese-surf duplicates`"""

import argparse

from siamese_surf.cli.options import add_index_option, add_report_options, check_report_files
from siamese_surf.cli.output import print_json, print_text
from siamese_surf.reports.wording import counted, group_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_index_option(parser)
    add_report_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from siamese_surf.index import Index

    check_report_files(arguments)
    index = Index(arguments.index)
    groups = index.duplicates()
    for number, group in enumerate(groups, 1):
        if arguments.json:
            print_json(group.as_dict())
        else:
            print_text(*group_lines(number, group))
    if not arguments.json:
        found = f"{counted(len(groups), 'group')} of duplicates" if groups else "No duplicates"
        print_text(f"{found} among {counted(len(index), 'image')}")
    if arguments.csv:
        from siamese_surf.reports.spreadsheets import write_duplicates_table

        write_duplicates_table(arguments.csv, groups)
    if arguments.html:
        from siamese_surf.reports.pages import write_duplicates_page

        write_duplicates_page(arguments.html, index.store, groups)
