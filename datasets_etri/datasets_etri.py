"""A loading script for `datasets` 3.x. On later versions, call `headcoref.load_etri`."""

import datasets

from headcoref_core.corpora import etri_dataset


class DatasetsEtri(etri_dataset.EtriBuilder):
    VERSION = datasets.Version(str(etri_dataset.EtriBuilder.VERSION))
