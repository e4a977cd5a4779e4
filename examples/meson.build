examples = {'custom_op': executable('custom_op', 'custom_op.cpp', dependencies: gradus_dep)}
if builds_lab
  foreach name : ['mlp', 'cnn', 'custom_rule']
    examples += {name: executable(name, name + '.cpp', dependencies: gradus_lab_dep)}
  endforeach
endif
