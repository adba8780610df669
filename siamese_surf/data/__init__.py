"""Image sets, their splits, and the Lightning data modules.

The data modules are imported on first use, so that sets can be read without Lightning.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={"augmentation": ["Augmentation"], "folder_data": ["FolderData"], "mnist_data": ["MnistData"]},
)
